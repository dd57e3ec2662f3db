source "blur.cl"
param int n
param int steps
buffer float field[n, n], between[n, n], blurred[n, n]
run {
  load field
  for step in 0..<steps {
    along_rows(field, between, n) over (n, n) local (256, 1)
    along_columns(between, blurred, n) over (n, n) local (32, 8)
  }
  print "{sum(blurred)}"
}
