source "ising.cl"
param int n
param int steps
buffer char spins[n, n], next[n, n]
run {
  for step in 0..<steps {
    flip(spins, next, n, step) over (n, n) local (128, 2)
    swap spins, next
  }
  print "{sum(spins)}"
}
