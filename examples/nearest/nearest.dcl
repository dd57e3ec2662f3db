# The nearest site to each of many places, by brute force.
source "nearest.cl"

param int m = 2000
param int n = 200000

buffer float2 sites[m], queries[n]
buffer int nearest[n]

kernel find_nearest per item (i) {
  reads      sites[*], queries[i]
  overwrites nearest[i]
}

run {
  load sites
  load queries
  find_nearest(sites, queries, nearest, m, n) over (round_up(n, 128)) local (128)
  store nearest
}
