# Particles, with an analysis of them in the background after `every` steps.
source "particles.cl"

param int n = 65536
param int steps = 400
param int substeps = 32
param int every = 50
param int sample = 1024
param int passes = 1
param double share = 0
# Whether each analysis keeps the particles too.
param int keep = 0

require sample <= n, "the sample must be no larger than n"

buffer float4 particles[n]
buffer int near[n]

kernel crowding per item (i) {
  reads particles[i], particles[0..<get_global_size(0) by get_global_size(0) / sample]
  overwrites near[i]
}

run {
  scatter(particles) over (n)
  for step in 0..<steps {
    if step % every == 0 {
      background share share {
        for pass in 0..<passes { crowding(particles, near, sample) over (n) }
        append sum(near) as "crowding"
        if keep { append particles }
      }
    }
    advance(particles, substeps) over (n)
  }
}
