// Kernels whose PTX needs more than new block ids in the entry.
__constant__ int weights[4];
__constant__ int primes[4] = {2, 3, 5, 7};
__device__ unsigned hits;

__device__ __noinline__ int place() {
  return (blockIdx.y * gridDim.x + blockIdx.x) * blockDim.x + threadIdx.x;
}
__device__ __noinline__ int rows() { return gridDim.y; }
__device__ __noinline__ int by_row(int x) { return x + 1000 * blockIdx.y * rows(); }
__device__ __noinline__ int by_weight(int x) { return x * weights[blockIdx.x % 4]; }
__device__ int (*const choices[2])(int) = {by_row, by_weight};

__global__ void called(int* out) {
  const int i = place();
  out[i] = choices[threadIdx.x % 2](i);
}

__global__ void weighed(const int* in, int* out) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  out[i] = in[i] * weights[i % 4] + weights[2] + primes[i % 4];
  if (in[i] > 0) atomicAdd(&hits, 1);
}

struct Scaled {
  short scale;
  const int* in;
  int added;
  int* out;
};

__global__ void scaled(Scaled s) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  s.out[i] = s.in[i] * s.scale + s.added;
}

// Each block reverses the `count` values that fill its shared memory.
__global__ void reversed(const int* in, int* out, int count) {
  extern __shared__ int held[];
  for (int i = threadIdx.x; i < count; i += blockDim.x) held[i] = in[blockIdx.x * count + i];
  __syncthreads();
  for (int i = threadIdx.x; i < count; i += blockDim.x)
    out[blockIdx.x * count + i] = held[count - 1 - i];
}

// Each block of 32 threads reverses 128 values. Those from `n` on count as zeros.
__global__ void staged(const int* in, int* out, int n) {
  __shared__ __attribute__((aligned(16))) int held[128];
  const int own = threadIdx.x * 4, first = blockIdx.x * 128 + own;
  asm volatile(
      "{ .reg .u64 to, from; cvta.to.shared.u64 to, %0; cvta.to.global.u64 from, %1;"
      "cp.async.cg.shared.global [to], [from], 16, %2; }"
      "cp.async.commit_group; cp.async.wait_group 0;" ::"l"(held + own),
      "l"(in + first), "r"(4 * max(0, min(4, n - first)))
      : "memory");
  __syncthreads();
  for (int i = 0; i < 4; ++i) out[first + i] = held[127 - own - i];
}

// Only the data tells how far it reads and writes.
__global__ void moved(const float* in, const int* from, const int* to, float* out) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  out[i + to[i]] = in[i + from[i]];
}

// Each of three planes turns by one place.
__global__ void turned(const int* in, int* out, int n) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  for (int plane = 0; plane < 3; ++plane) out[plane * n + i] = in[plane * n + (i + 1) % n];
}
