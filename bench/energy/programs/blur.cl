// A separable binomial-like filter of 33 taps, with a tile in local memory along rows.
#define REACH 16

float weight(int k) { return (REACH + 1 - abs(k)) / (float)((REACH + 1) * (REACH + 1)); }

kernel void along_rows(global const float* from, global float* to, int n) {
  local float tile[256 + 2 * REACH];
  const int lane = get_local_id(0), first = get_group_id(0) * 256, row = get_global_id(1) * n;
  for (int k = lane; k < 256 + 2 * REACH; k += 256) {
    tile[k] = from[row + clamp(first + k - REACH, 0, n - 1)];
  }
  barrier(CLK_LOCAL_MEM_FENCE);
  float sum = 0;
#pragma unroll
  for (int k = -REACH; k <= REACH; ++k) sum += weight(k) * tile[lane + REACH + k];
  to[row + first + lane] = sum;
}

kernel void along_columns(global const float* from, global float* to, int n) {
  const int x = get_global_id(0), y = get_global_id(1);
  float sum = 0;
#pragma unroll
  for (int k = -REACH; k <= REACH; ++k) sum += weight(k) * from[clamp(y + k, 0, n - 1) * n + x];
  to[y * n + x] = sum;
}
