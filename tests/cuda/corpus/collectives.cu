// Reductions, scans and sorts within a block.
#include <cuda_runtime.h>

__inline__ __device__ float warp_sum(float value) {
  for (int mask = warpSize / 2; mask > 0; mask >>= 1) value += __shfl_xor_sync(~0u, value, mask);
  return value;
}

__global__ void reduce_shuffle(const float* in, float* sums, int each) {
  __shared__ float partial[32];
  float sum = 0;
  for (int i = threadIdx.x; i < each; i += blockDim.x) sum += in[blockIdx.x * each + i];
  sum = warp_sum(sum);
  if (threadIdx.x % 32 == 0) partial[threadIdx.x / 32] = sum;
  __syncthreads();
  if (threadIdx.x < 32) {
    sum = warp_sum(threadIdx.x < blockDim.x / 32 ? partial[threadIdx.x] : 0);
    if (threadIdx.x == 0) sums[blockIdx.x] = sum;
  }
}

// As it was written before Volta: the last warp is trusted to keep in step.
__global__ void reduce_volatile(const int* in, int* sums) {
  __shared__ int partial[128];
  const unsigned t = threadIdx.x;
  partial[t] = in[blockIdx.x * 256 + t] + in[blockIdx.x * 256 + 128 + t];
  __syncthreads();
  if (t < 64) partial[t] += partial[t + 64];
  __syncthreads();
  if (t < 32) {
    volatile int* seen = partial;
    seen[t] += seen[t + 32];
    seen[t] += seen[t + 16];
    seen[t] += seen[t + 8];
    seen[t] += seen[t + 4];
    seen[t] += seen[t + 2];
    seen[t] += seen[t + 1];
  }
  if (t == 0) sums[blockIdx.x] = partial[0];
}

struct Larger {
  template <typename T>
  __device__ T operator()(T a, T b) const {
    return a > b ? a : b;
  }
};

template <typename T, typename Join, unsigned THREADS>
__global__ void reduce_template(const T* in, T* out) {
  __shared__ T partial[THREADS];
  const Join join;
  const T* mine = in + blockIdx.x * 2 * THREADS + threadIdx.x;
  partial[threadIdx.x] = join(mine[0], mine[THREADS]);
#pragma unroll
  for (unsigned half = THREADS / 2; half > 0; half /= 2) {
    __syncthreads();
    if (threadIdx.x < half)
      partial[threadIdx.x] = join(partial[threadIdx.x], partial[threadIdx.x + half]);
  }
  if (threadIdx.x == 0) out[blockIdx.x] = partial[0];
}

void find_largest(const double* in, double* out, int n, cudaStream_t stream) {
  reduce_template<double, Larger, 64><<<n / 128, 64, 0, stream>>>(in, out);
}

__global__ void reduce_dynamic(const float* a, const float* b, float* dots, unsigned n) {
  extern __shared__ float products[];
  const unsigned t = threadIdx.x, i = blockIdx.x * blockDim.x + t;
  products[t] = i < n ? a[i] * b[i] : 0;
  __syncthreads();
  for (unsigned apart = blockDim.x / 2; apart > 0; apart >>= 1) {
    if (t < apart) products[t] += products[t + apart];
    __syncthreads();
  }
  if (t == 0) dots[blockIdx.x] = products[0];
}

#define PADDED(i) ((i) + ((i) >> 5))

// Blelloch's exclusive scan, of two elements for each thread.
__global__ void scan_tree(const unsigned* in, unsigned* out) {
  extern __shared__ unsigned tree[];
  const int t = threadIdx.x, n = 2 * blockDim.x, start = blockIdx.x * n;
  tree[PADDED(t)] = in[start + t];
  tree[PADDED(t + n / 2)] = in[start + t + n / 2];
  int stride = 1;
  for (int busy = n / 2; busy > 0; busy >>= 1, stride *= 2) {
    __syncthreads();
    if (t < busy) tree[PADDED(stride * (2 * t + 2) - 1)] += tree[PADDED(stride * (2 * t + 1) - 1)];
  }
  if (t == 0) tree[PADDED(n - 1)] = 0;
  for (int busy = 1; busy < n; busy *= 2) {
    stride >>= 1;
    __syncthreads();
    if (t < busy) {
      const int left = PADDED(stride * (2 * t + 1) - 1), right = PADDED(stride * (2 * t + 2) - 1);
      const unsigned carried = tree[left];
      tree[left] = tree[right];
      tree[right] += carried;
    }
  }
  __syncthreads();
  out[start + t] = tree[PADDED(t)];
  out[start + t + n / 2] = tree[PADDED(t + n / 2)];
}

// An inclusive scan of each warp's 64-bit values.
__global__ void scan_warp(const long long* in, long long* out) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  long long sum = in[i];
  for (int apart = 1; apart < 32; apart *= 2) {
    const long long earlier = __shfl_up_sync(0xffffffff, sum, apart);
    if ((threadIdx.x & 31) >= apart) sum += earlier;
  }
  out[i] = sum;
}

__device__ inline void order(unsigned& a, unsigned& b, bool ascending) {
  if ((a > b) == ascending) {
    const unsigned kept = a;
    a = b;
    b = kept;
  }
}

__global__ void bitonic(const unsigned* in, unsigned* out) {
  __shared__ unsigned keys[256];
  const unsigned t = threadIdx.x, start = blockIdx.x * 256;
  keys[t] = in[start + t];
  keys[t + 128] = in[start + t + 128];
  for (unsigned size = 2; size <= 256; size <<= 1) {
    for (unsigned stride = size / 2; stride > 0; stride >>= 1) {
      __syncthreads();
      const unsigned at = 2 * t - (t & (stride - 1));
      order(keys[at], keys[at + stride], (t & (size / 2)) == 0);
    }
  }
  __syncthreads();
  out[start + t] = keys[t];
  out[start + t + 128] = keys[t + 128];
}

// The threads past the end leave before the barrier, which CUDA allows.
__global__ void differences(const int* in, int* out, int n) {
  __shared__ int seen[128];
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= n) return;
  seen[threadIdx.x] = in[i];
  __syncthreads();
  out[i] = seen[threadIdx.x] - (threadIdx.x > 0 ? seen[threadIdx.x - 1] : 0);
}
