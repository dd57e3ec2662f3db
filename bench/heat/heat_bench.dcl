# examples/heat with no file traffic: a kernel makes the first temperatures.
source "../../examples/heat/heat.cl", "seed.cl"

param int n = 1024
param int steps = 500
param float alpha = 0.2
param int keep = 0   # 1 stores the result.

buffer float u[n, n], v[n, n]

kernel seed per item (x, y) {
  overwrites plate[y, x]
}

kernel diffuse per item (x, y) {
  reads  src[y-1..y+1, x], src[y, x-1..x+1]
  writes dst[y, x]
}

run {
  seed(u, n) over (n, n)
  for step in 0..<steps {
    diffuse(u, v, n, alpha) over (n, n)
    swap u, v
  }
  if keep != 0 { store u }
}
