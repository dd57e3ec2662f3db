// Every kind of name and parameter, among host code.
#include <cuda_runtime.h>
#include <cuda_fp16.h>

#include <cmath>
#include <iostream>
#include <vector>

typedef float real;
enum Mode { PLAIN, TWICE };
enum class Small : unsigned char { A, B, C };
constexpr int WIDTH = 3;

struct Body {
  float3 position;
  bool is_fixed;
};
struct Particle : Body {
  double mass;
  float3 trail[2];
};
struct Matrix {
  int w, h;
  float* data;
};
struct Sources {
  const int* rows[2];
};
struct Negate {
  __device__ int operator()(int x) const { return -x; }
};

__constant__ float weights[2][2];
static __device__ int offsets[] = {10, 20, 30};
static __device__ int bias = 5;
namespace physics {
__device__ unsigned hits;
}
namespace {
__constant__ int gain = 6;
}

__device__ int thread() { return blockIdx.x * blockDim.x + threadIdx.x; }

// OpenCL has functions with the first two names.
extern "C" __global__ void dot(int* out) { out[thread()] += 1; }
namespace physics {
__global__ void step(int* out) { out[thread()] += 2; }
template <typename T, unsigned N>
__global__ void add(T* out) { out[thread()] += N; }
} // namespace physics
static __global__ void hidden(int* out) { out[thread()] += 4; }
namespace {
__global__ void unnamed(int* out) { out[thread()] += 8; }
} // namespace
__global__ void twin(int* out) { out[thread()] += 16; }
__global__ void twin(int* out, int by) { out[thread()] += by; }
template <int N, Mode M = TWICE>
__global__ void only(int* out) { out[thread()] += M == TWICE ? 2 * N : N; }
template <typename F>
__global__ void apply(F f, int* out) { out[thread()] = f(out[thread()]); }

__global__ void scalars(double* out, bool b, char c, unsigned short s, Mode m, Small e, long long l,
                        size_t z, real r, float3 v, double2 d, __half h) {
  const double all[] = {(double)b, (double)c, (double)s, (double)m, (double)e,  (double)l,
                        (double)z, r,         v.x,       v.z,       d.y, __half2float(h)};
  out[thread()] = all[thread()];
}

__global__ void move(Particle* p, const float3* __restrict__ velocity, Particle extra) {
  Particle& own = p[thread()];
  own.trail[1] = own.position;
  if (!own.is_fixed) own.position.z += velocity[thread()].z;
  own.mass += extra.mass + extra.trail[1].y;
}

__global__ void gather(Matrix A, Sources from) {
  const int x = threadIdx.x, y = blockIdx.x;
  A.data[y * A.w + x] = from.rows[0][x] * from.rows[1][y];
}

__global__ void preset(int* out) { out[thread()] = 10 * gain + bias; }

__global__ __launch_bounds__(8) void weigh(const float* in, float* out) {
  extern __shared__ float tile[];
  tile[threadIdx.x] = in[thread()];
  __syncthreads();
  out[thread()] = weights[1][0] * tile[blockDim.x - 1 - threadIdx.x] + offsets[thread() % 3];
  atomicAdd(&physics::hits, 1);
}

int main() {
  std::vector<int> host(8);
  int* out;
  cudaMalloc(&out, host.size() * sizeof(int));
  only<32><<<2, 4>>>(out);
  hidden<<<2, 4>>>(out);
  unnamed<<<2, 4>>>(out);
  cudaMemcpy(host.data(), out, 32, cudaMemcpyDeviceToHost);
  std::cout << std::sqrt(host[0]) << '\n';
}
