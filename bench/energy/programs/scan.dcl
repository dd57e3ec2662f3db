source "scan.cl"
param int n
param int steps
buffer float uniform[n]
buffer uint totals[n]
run {
  load uniform
  for step in 0..<steps { scan_blocks(uniform, totals) over (n) local (256) }
}
