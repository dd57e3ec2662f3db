source "power_method.cl"
param int n
param int steps
buffer double uniform[n, n], x[n], y[n]
run {
  load uniform
  x[*] = 1
  for step in 0..<steps {
    times_vector(uniform, x, y, n) over (128 * n) local (128)
    swap x, y
  }
  print "{sum(x)}"
}
