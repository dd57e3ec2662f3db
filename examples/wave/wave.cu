// Waves on a square membrane with a fixed rim: fourth order in space, and second in time.
#include <cstdio>

constexpr int TILE = 16;
constexpr int REACH = 2;

// The second difference, from its middle outwards.
__constant__ float weights[REACH + 1];

// `other` comes in as the step before `now`, and leaves as the step after it.
__global__ void advance(const float* now, float* other, int n, float courant2) {
  __shared__ float tile[TILE + 2 * REACH][TILE + 2 * REACH];
  const int left = blockIdx.x * TILE - REACH;
  const int top = blockIdx.y * TILE - REACH;
  for (int j = threadIdx.y; j < TILE + 2 * REACH; j += TILE) {
    for (int i = threadIdx.x; i < TILE + 2 * REACH; i += TILE) {
      const int x = left + i, y = top + j;
      tile[j][i] = x >= 0 && x < n && y >= 0 && y < n ? now[y * n + x] : 0.0f;
    }
  }
  __syncthreads();

  const int i = threadIdx.x + REACH, j = threadIdx.y + REACH;
  const int x = left + i, y = top + j;
  if (x >= n || y >= n) return;
  float curvature = 2 * weights[0] * tile[j][i];
  for (int d = 1; d <= REACH; ++d) {
    curvature += weights[d] * (tile[j][i - d] + tile[j][i + d] + tile[j - d][i] + tile[j + d][i]);
  }
  other[y * n + x] = 2 * tile[j][i] - other[y * n + x] + courant2 * curvature;
}

// For one GPU. dcl ignores it.
int main() {
  const int n = 1024;
  const float second_difference[] = {-5.0f / 2, 4.0f / 3, -1.0f / 12};
  cudaMemcpyToSymbol(weights, second_difference, sizeof second_difference);
  float* u[2];
  for (float*& grid : u) {
    cudaMallocManaged(&grid, n * n * sizeof(float));
    for (int i = 0; i < n * n; ++i) grid[i] = i == n * n / 2 + n / 2;
  }
  for (int step = 0; step < 600; ++step) {
    advance<<<dim3(n / TILE, n / TILE), dim3(TILE, TILE)>>>(u[step % 2], u[1 - step % 2], n, 0.25f);
  }
  cudaDeviceSynchronize();
  printf("%g\n", u[0][n * n / 2 + n / 2]);
}
