# examples/nbody with no file traffic: a kernel makes the bodies.
source "../../examples/nbody/nbody.cl", "seed.cl"

param int n = 2048
param int steps = 200
param int keep = 0   # 1 stores the result.

buffer float4 position[n], next[n], velocity[n]

kernel seed per item (i) {
  overwrites position[i], velocity[i]
}

kernel advance per item (i) {
  reads      position[*]
  overwrites next[i]
  writes     velocity[i]
}

run {
  seed(position, velocity, n) over (n)
  for step in 0..<steps {
    advance(position, next, velocity, {n, 0.01, 0.1}, local(64)) over (round_up(n, 64)) local (64)
    swap position, next
  }
  if keep != 0 { store position }
}
