# A job whose clause for `from` is guarded, or with bounded=1 is covered.
param int bounded = 0
param int reactions = 0
source "advect.cl" options "-DBOUNDED={bounded} -DREACTIONS={reactions}"

param int n = 2048
param int steps = 50
require n >= 2

buffer float u[n, n], v[n, n]
buffer float2 wind[n, n]

kernel advect per item (x, y) {
  reads      from[y-1..y+1, x-1..x+1], wind[y, x]
  overwrites to[y, x]
}

run {
  seed(u, wind, n) over (n, n)
  for step in 0..<steps {
    advect(u, wind, v, n) over (n, n)
    swap u, v
  }
  print "{sum(u):.17g} {sum(u[0..<n by 7, 0..<n by 3]):.17g}"
}
