# Heat spreading through a plate.
source "heat.cl"

param int n = 1024
param int steps = 500
param float alpha = 0.2

buffer float u[n, n], v[n, n]

kernel diffuse per item (x, y) {
  reads  src[y-1..y+1, x], src[y, x-1..x+1]
  writes dst[y, x]
}

run {
  load u
  for step in 0..<steps {
    diffuse(u, v, n, alpha) over (n, n)
    swap u, v
  }
  store u
}
