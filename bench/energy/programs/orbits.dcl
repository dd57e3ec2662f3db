source "orbits.cl"
param int n
param int steps
buffer double4 uniform[n]
run {
  load uniform
  for step in 0..<steps { follow(uniform, 1000) over (n) local (128) }
}
