// Breadth-first search, a level at a time, of a graph in compressed sparse rows. The level of a
// vertex that has not been reached is -1.

// Marks the neighbours of the vertices at this depth.
kernel void expand(global const int* first, global const int* neighbours, global const int* levels,
                   global uchar* marked, int n, int depth) {
  const int v = get_global_id(0);
  if (v >= n || levels[v] != depth) return;
  for (int k = first[v]; k < first[v + 1]; ++k) marked[neighbours[k]] = 1;
}

// Gives this depth to the vertices that have been marked for the first time.
kernel void settle(global const uchar* marked, global int* levels, global int* deepest, int n,
                   int depth) {
  const int v = get_global_id(0);
  if (v >= n || levels[v] >= 0 || !marked[v]) return;
  levels[v] = depth;
  deepest[0] = depth;
}
