source "despeckle.cl"
param int n
param int steps
buffer float field[n, n], conducts[n, n], next[n, n]
run {
  load field
  for step in 0..<steps {
    conductance(field, conducts, n) over (n, n) local (32, 8)
    smooth(field, conducts, next, n) over (n, n) local (32, 8)
    swap field, next
  }
  print "{sum(field)}"
}
