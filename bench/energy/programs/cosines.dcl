source "cosines.cl"
param int n
param int steps
buffer float field[n, n]
buffer short coded[n, n]
run {
  load field
  for step in 0..<steps { transform(field, coded, n) over (n, n) local (8, 8) }
}
