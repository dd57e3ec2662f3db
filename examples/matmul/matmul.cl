// c[m][n] = a[m][k] b[k][n], for any sizes. A group of TILE by TILE items computes one tile of c.
kernel void multiply(global const float* a, global const float* b, global float* c,
                     int m, int k, int n) {
  local float a_tile[TILE][TILE];
  local float b_tile[TILE][TILE];
  const int tx = get_local_id(0);
  const int ty = get_local_id(1);
  const int column = get_group_id(0) * TILE + tx;
  const int row = get_group_id(1) * TILE + ty;

  float sum = 0.0f;
  for (int first = 0; first < k; first += TILE) {
    a_tile[ty][tx] = row < m && first + tx < k ? a[(size_t)row * k + first + tx] : 0.0f;
    b_tile[ty][tx] = first + ty < k && column < n ? b[(size_t)(first + ty) * n + column] : 0.0f;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int j = 0; j < TILE; ++j) sum += a_tile[ty][j] * b_tile[j][tx];
    barrier(CLK_LOCAL_MEM_FENCE);
  }
  if (row < m && column < n) c[(size_t)row * n + column] = sum;
}
