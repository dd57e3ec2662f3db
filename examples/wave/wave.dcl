# Waves on a membrane that starts at rest.
source "wave.cu" with weights = second_difference

param int n = 1024
param int steps = 600
param float courant = 0.5

let tiles = ceil_div(n, 16)

buffer float u[n, n], before[n, n], second_difference[3]

kernel advance per group (bx, by) {
  reads  now[16*by - 2 ..< 16*by + 18, 16*bx - 2 ..< 16*bx + 18]
  writes other[16*by ..< 16*by + 16, 16*bx ..< 16*bx + 16]
}

run {
  let weights = {-5.0 / 2, 4.0 / 3, -1.0 / 12}
  second_difference[d in 0..2] = weights[d]
  load u
  before[*] = u[*]
  for step in 0..<steps {
    advance(u, before, n, courant * courant) groups (tiles, tiles) local (16, 16)
    swap u, before
  }
  store u
}
