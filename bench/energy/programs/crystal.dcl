source "crystal.cl"
param int n
param int steps
buffer float4 uniform[n * n * n], velocity[n * n * n], force[n * n * n]
run {
  load uniform
  for step in 0..<steps {
    forces(uniform, force, n) over (n, n, n) local (32, 4, 1)
    integrate(uniform, velocity, force) over (n * n * n) local (256)
  }
}
