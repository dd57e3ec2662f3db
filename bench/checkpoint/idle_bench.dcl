# Heat with no file traffic. The loop counts down, so its bound cannot be raised, and no checkpoint
# is saved at its exit.
source "../../examples/heat/heat.cl", "../heat/seed.cl"

param int n = 1024
param int steps = 500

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
  for step in steps..1 by -1 {
    diffuse(u, v, n, 0.2) over (n, n)
    swap u, v
  }
}
