// Dense linear algebra, and alignment of sequences.
#include <cuda_runtime.h>

#include <cstdio>

template <int TILE>
__global__ void matmul(const float* a, const float* b, float* c, int n) {
  __shared__ float a_tile[TILE][TILE];
  __shared__ float b_tile[TILE][TILE];
  const int tx = threadIdx.x, ty = threadIdx.y;
  const int row = blockIdx.y * TILE + ty, column = blockIdx.x * TILE + tx;
  float sum = 0.0f;
  for (int first = 0; first < n; first += TILE) {
    a_tile[ty][tx] = a[row * n + first + tx];
    b_tile[ty][tx] = b[(first + ty) * n + column];
    __syncthreads();
#pragma unroll
    for (int k = 0; k < TILE; ++k) sum += a_tile[ty][k] * b_tile[k][tx];
    __syncthreads();
  }
  c[row * n + column] = sum;
}

void multiply(const float* a, const float* b, float* c, int n) {
  matmul<16><<<dim3(n / 16, n / 16), dim3(16, 16)>>>(a, b, c, n);
  const cudaError_t status = cudaDeviceSynchronize();
  if (status != cudaSuccess) fprintf(stderr, "matmul: %s\n", cudaGetErrorString(status));
}

#define SIDE 32
#define ROWS_AT_ONCE 8

__global__ void transpose(const float* __restrict__ in, float* __restrict__ out, int width,
                          int height) {
  __shared__ float tile[SIDE][SIDE + 1];
  int x = blockIdx.x * SIDE + threadIdx.x;
  int y = blockIdx.y * SIDE + threadIdx.y;
  for (int j = 0; j < SIDE; j += ROWS_AT_ONCE)
    if (x < width && y + j < height) tile[threadIdx.y + j][threadIdx.x] = in[(y + j) * width + x];
  __syncthreads();
  x = blockIdx.y * SIDE + threadIdx.x;
  y = blockIdx.x * SIDE + threadIdx.y;
  for (int j = 0; j < SIDE; j += ROWS_AT_ONCE)
    if (x < height && y + j < width) out[(y + j) * height + x] = tile[threadIdx.x][threadIdx.y + j];
}

#define BLOCK 16

// Factors one small matrix in each block, without pivoting.
__global__ void lud_diagonal(const float* in, float* out) {
  __shared__ float m[BLOCK][BLOCK];
  const int t = threadIdx.x;
  const int start = blockIdx.x * BLOCK * BLOCK;
  for (int i = 0; i < BLOCK; i++) m[i][t] = in[start + i * BLOCK + t];
  __syncthreads();
  for (int i = 0; i < BLOCK - 1; i++) {
    if (t > i) {
      for (int j = 0; j < i; j++) m[t][i] -= m[t][j] * m[j][i];
      m[t][i] /= m[i][i];
    }
    __syncthreads();
    if (t > i)
      for (int j = 0; j <= i; j++) m[i + 1][t] -= m[i + 1][j] * m[j][t];
    __syncthreads();
  }
  for (int i = 0; i < BLOCK; i++) out[start + i * BLOCK + t] = m[i][t];
}

// Takes the product of a panel's column and row from the rest of the matrix.
__global__ void lud_internal(const float* column, const float* row, float* m, int n) {
  __shared__ float left[BLOCK][BLOCK], top[BLOCK][BLOCK];
  const int x = blockIdx.x * BLOCK + threadIdx.x, y = blockIdx.y * BLOCK + threadIdx.y;
  left[threadIdx.y][threadIdx.x] = column[y * BLOCK + threadIdx.x];
  top[threadIdx.y][threadIdx.x] = row[threadIdx.y * n + x];
  __syncthreads();
  float sum = 0;
  for (int i = 0; i < BLOCK; i++) sum += left[threadIdx.y][i] * top[i][threadIdx.x];
  m[y * n + x] -= sum;
}

__device__ __host__ int largest(int a, int b, int c) {
  return a > b ? (a > c ? a : c) : (b > c ? b : c);
}

// Needleman-Wunsch: each block aligns two sequences of 32 letters, one anti-diagonal at a time.
__global__ void needle(const unsigned char* first, const unsigned char* second, int* scores,
                       int penalty) {
  __shared__ int table[33][33];
  const int t = threadIdx.x;
  first += blockIdx.x * 32;
  second += blockIdx.x * 32;
  if (t == 0) table[0][0] = 0;
  table[t + 1][0] = table[0][t + 1] = -(t + 1) * penalty;
  __syncthreads();
  for (int diagonal = 0; diagonal < 63; ++diagonal) {
    const int y = diagonal - t;
    if (y >= 0 && y < 32) {
      const int match = first[y] == second[t] ? 5 : -3;
      table[y + 1][t + 1] =
          largest(table[y][t] + match, table[y + 1][t] - penalty, table[y][t + 1] - penalty);
    }
    __syncthreads();
  }
  scores[blockIdx.x * 32 + t] = table[32][t + 1];
}

struct Matrix {
  int width;
  int height;
  const double* elements;
};

__device__ double element(const Matrix m, int row, int column) {
  return m.elements[row * m.width + column];
}

// y = x A
__global__ void vector_times_matrix(const Matrix A, const double* x, double* y) {
  const int column = blockIdx.x * blockDim.x + threadIdx.x;
  if (column >= A.width) return;
  double sum = 0;
  for (int row = 0; row < A.height; ++row) sum += x[row] * element(A, row, column);
  y[column] = sum;
}
