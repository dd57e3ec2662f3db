# Stars that all attract one another.
source "nbody.cl"

param int n = 2048
param int steps = 200
param float dt = 0.04
param float softening = 0.1

buffer float4 position[n], next[n], velocity[n]

kernel advance per item (i) {
  reads      position[*]
  overwrites next[i]
  writes     velocity[i]
}

run {
  load position
  load velocity
  for step in 0..<steps {
    advance(position, next, velocity, {n, dt, softening}, local(64)) over (round_up(n, 64)) local (64)
    swap position, next
  }
  store position
  store velocity
}
