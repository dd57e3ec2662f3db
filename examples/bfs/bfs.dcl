# Breadth-first search: how many edges each vertex of a graph is from one of them.
source "bfs.cl"

param int n = 262144
param int edges
param int origin = 0
param int most_levels = n

buffer int first[n + 1], neighbours[edges], levels[n], deepest[1]
buffer uchar marked[n]

kernel expand per item (v) {
  reads levels[v]
  if v < n {
    for k in first[v]..<first[v + 1] { scatters marked[neighbours[k]] }
  }
}

kernel settle per item (v) {
  reads        marked[v]
  writes       levels[v]
  reduces(max) deepest[0]
}

run {
  load first
  load neighbours
  levels = -1
  levels[origin] = 0
  var int depth = 0
  while depth < most_levels && deepest[0] == depth {
    expand(first, neighbours, levels, marked, n, depth) over (round_up(n, 256)) local (256)
    depth += 1
    settle(marked, levels, deepest, n, depth) over (round_up(n, 256)) local (256)
  }
  store levels
}
