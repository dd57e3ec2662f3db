source "routes.cl"
param int n
param int steps
buffer float uniform[n, n], next[n, n]
run {
  load uniform
  for step in 0..<steps {
    relax(uniform, next, n, step % n) over (n, n) local (128, 2)
    swap uniform, next
  }
  print "{sum(uniform)}"
}
