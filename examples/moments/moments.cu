// The mean and the variance of each of many series, by reductions within warps.
#include <cstdio>

namespace stats {

// Lane 0 gets the sum of its warp's values.
template <typename T>
__device__ T warp_sum(T value) {
  for (int reach = warpSize / 2; reach > 0; reach /= 2) {
    value += __shfl_down_sync(0xffffffff, value, reach);
  }
  return value;
}

// Every thread gets the sum of its block's values. `partial` has an entry for each warp.
template <typename T>
__device__ T block_sum(T value, T* partial) {
  const int lane = threadIdx.x % warpSize;
  value = warp_sum(value);
  if (lane == 0) partial[threadIdx.x / warpSize] = value;
  __syncthreads();
  value = warp_sum(lane < blockDim.x / warpSize ? partial[lane] : T(0));
  __syncthreads();
  return __shfl_sync(0xffffffff, value, 0);
}

// A block takes one series, and adds in the type `Sum`.
template <typename Sum>
__global__ void moments(const float* samples, int length, Sum* mean, Sum* variance) {
  extern __shared__ double memory[];
  Sum* partial = reinterpret_cast<Sum*>(memory);
  const float* series = samples + size_t(blockIdx.x) * length;

  Sum total = 0;
  for (int i = threadIdx.x; i < length; i += blockDim.x) total += series[i];
  const Sum middle = block_sum(total, partial) / length;

  total = 0;
  for (int i = threadIdx.x; i < length; i += blockDim.x) {
    total += (series[i] - middle) * (series[i] - middle);
  }
  total = block_sum(total, partial);
  if (threadIdx.x == 0) {
    mean[blockIdx.x] = middle;
    variance[blockIdx.x] = total / length;
  }
}

} // namespace stats

// For one GPU. dcl ignores it.
int main() {
  const int n = 2048, length = 4000;
  float *samples, *mean, *variance;
  cudaMallocManaged(&samples, n * length * sizeof(float));
  cudaMallocManaged(&mean, n * sizeof(float));
  cudaMallocManaged(&variance, n * sizeof(float));
  for (int i = 0; i < n * length; ++i) samples[i] = i % 2;
  stats::moments<<<n, 128, 4 * sizeof(float)>>>(samples, length, mean, variance);
  cudaDeviceSynchronize();
  printf("%g %g\n", mean[0], variance[0]);
}
