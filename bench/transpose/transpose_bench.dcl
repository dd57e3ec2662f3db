# A matrix is added to its transpose again and again.
source "transpose.cl"

param int n = 1024
param int steps = 100
param int keep = 0   # 1 stores the result.

buffer uint u[n, n], v[n, n]

kernel seed per item (x, y) {
  overwrites matrix[y, x]
}

kernel transpose per item (x, y) {
  reads      src[y, x], mirror[x, y]
  overwrites dst[y, x]
}

run {
  seed(u, n, 0) over (n, n) local (16, 16)
  for step in 0..<steps {
    transpose(u, u, v, n, n, 0) over (n, n) local (16, 16)
    swap u, v
  }
  if keep != 0 { store u }
}
