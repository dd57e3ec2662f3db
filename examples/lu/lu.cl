// Blocked LU factorisation in place, without pivoting. L has ones on its diagonal, which are not
// stored. Every kernel runs in groups of TILE by TILE, and `k` is the first row of the pivot tile.

#define TILE 16
#define AT(row, column) a[(size_t)(row) * n + (column)]

// The covariance of noisy measurements at the points. It is positive definite, so needs no pivoting.
kernel void assemble(global const float2* points, global float* a, int n, float noise) {
  const int column = get_global_id(0);
  const int row = get_global_id(1);
  const float2 apart = points[row] - points[column];
  AT(row, column) = 1.0f / (1.0f + dot(apart, apart)) + (row == column ? noise : 0.0f);
}

kernel void factor_pivot(global float* a, int n, int k) {
  local float tile[TILE][TILE];
  const int x = get_local_id(0);
  const int y = get_local_id(1);
  tile[y][x] = AT(k + y, k + x);
  for (int i = 0; i < TILE - 1; ++i) {
    barrier(CLK_LOCAL_MEM_FENCE);
    if (y > i && x == i) tile[y][x] /= tile[i][i];
    barrier(CLK_LOCAL_MEM_FENCE);
    if (y > i && x > i) tile[y][x] -= tile[y][i] * tile[i][x];
  }
  AT(k + y, k + x) = tile[y][x];
}

// The tiles of U to the right of the pivot.
kernel void solve_row(global float* a, int n, int k) {
  local float pivot[TILE][TILE], tile[TILE][TILE];
  const int x = get_local_id(0);
  const int y = get_local_id(1);
  const int column = k + TILE + get_global_id(0);
  pivot[y][x] = AT(k + y, k + x);
  tile[y][x] = AT(k + y, column);
  for (int i = 0; i < TILE - 1; ++i) {
    barrier(CLK_LOCAL_MEM_FENCE);
    if (y > i) tile[y][x] -= pivot[y][i] * tile[i][x];
  }
  AT(k + y, column) = tile[y][x];
}

// The tiles of L below the pivot.
kernel void solve_column(global float* a, int n, int k) {
  local float pivot[TILE][TILE], tile[TILE][TILE];
  const int x = get_local_id(0);
  const int y = get_local_id(1);
  const int row = k + TILE + get_global_id(1);
  pivot[y][x] = AT(k + y, k + x);
  tile[y][x] = AT(row, k + x);
  for (int i = 0; i < TILE; ++i) {
    barrier(CLK_LOCAL_MEM_FENCE);
    if (x > i) tile[y][x] -= tile[y][i] / pivot[i][i] * pivot[i][x];
  }
  AT(row, k + x) = tile[y][x] / pivot[x][x];
}

// Takes the product of those two panels from the rest of the matrix.
kernel void update(global float* a, int n, int k) {
  local float lower[TILE][TILE], upper[TILE][TILE];
  const int x = get_local_id(0);
  const int y = get_local_id(1);
  const int column = k + TILE + get_global_id(0);
  const int row = k + TILE + get_global_id(1);
  lower[y][x] = AT(row, k + x);
  upper[y][x] = AT(k + y, column);
  barrier(CLK_LOCAL_MEM_FENCE);
  float product = 0.0f;
#pragma unroll
  for (int i = 0; i < TILE; ++i) product += lower[y][i] * upper[i][x];
  AT(row, column) -= product;
}
