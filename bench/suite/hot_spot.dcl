# A costly spot that drifts down a plate. With `stiffness` equal to `substeps`, the work is even.
source "hot_spot.cl"

param int n = 1024
param int steps = 500
param int stiffness = 400
param int substeps = 4

buffer float u[n, n], v[n, n]

kernel react per item (x, y) {
  reads src[y-1..y+1, x], src[y, x-1..x+1]
  overwrites dst[y, x]
}

run {
  for step in 0..<steps {
    react(u, v, n, {n / 2, n * (0.12 + 0.76 * step / steps)}, n / 10, stiffness, substeps) over (n, n)
    swap u, v
  }
  store u
}
