source "fdtd.cl"
param int n
param int steps
buffer float field[n, n], hx[n, n], hy[n, n]
run {
  load field
  for step in 0..<steps {
    update_magnetic(field, hx, hy, n) over (n, n) local (64, 4)
    update_electric(field, hx, hy, n) over (n, n) local (64, 4)
  }
  print "{sum(field)}"
}
