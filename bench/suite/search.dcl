# A search whose query load changes: `busy` passes with many queries each, then `quiet` ones with one.
source "search.cl"

param int n = 8388608
param int queries = 256
param int busy = 10
param int quiet = 0
param int skew = 1

buffer uint keys[n], nearest[n]

run {
  make_keys(keys) over (n)
  for pass in 0..<busy + quiet {
    match(keys, nearest, pass * queries * skew, pass < busy ? queries : 1, n / 4, skew) over (n)
  }
  print "{sum(nearest)}"
}
