// One round of Floyd and Warshall's shortest paths: those that go through one more town.
kernel void relax(global const float* before, global float* after, int n, int through) {
  const int to = get_global_id(0), from = get_global_id(1);
  after[from * n + to] = fmin(before[from * n + to], before[from * n + through] + before[through * n + to]);
}
