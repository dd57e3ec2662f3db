// Kernels that have no translation. They are for sm_90a.
#include <cuda_fp16.h>
#include <cuda_pipeline.h>
#include <mma.h>

#include <cuda/barrier>

using namespace nvcuda;

// c += a * transpose(b), with a warp for each tile, and two warps side by side in a block.
__global__ void tiles(const half* a, const half* b, float* c, int n, int k) {
  const int row = blockIdx.y * 16, column = (blockIdx.x * 2 + threadIdx.x / 32) * 16;
  wmma::fragment<wmma::matrix_a, 16, 16, 16, half, wmma::row_major> left;
  wmma::fragment<wmma::matrix_b, 16, 16, 16, half, wmma::col_major> right;
  wmma::fragment<wmma::accumulator, 16, 16, 16, float> sum;
  wmma::load_matrix_sync(sum, c + row * n + column, n, wmma::mem_row_major);
#pragma unroll 1
  for (int step = 0; step < k; step += 16) {
    wmma::load_matrix_sync(left, a + row * k + step, k);
    wmma::load_matrix_sync(right, b + column * k + step, k);
    wmma::mma_sync(sum, left, right, sum);
  }
  wmma::store_matrix_sync(c + row * n + column, sum, n, wmma::mem_row_major);
}

// Each block multiplies 32 x 16 by 16 x 8, with all three stored by columns.
__global__ void oblong(const half* a, const half* b, float* c) {
  wmma::fragment<wmma::matrix_a, 32, 8, 16, half, wmma::col_major> left;
  wmma::fragment<wmma::matrix_b, 32, 8, 16, half, wmma::col_major> right;
  wmma::fragment<wmma::accumulator, 32, 8, 16, float> sum;
  wmma::fill_fragment(sum, 0);
  wmma::load_matrix_sync(left, a + blockIdx.x * 512, 32);
  wmma::load_matrix_sync(right, b + blockIdx.x * 128, 16);
  wmma::mma_sync(sum, left, right, sum);
  wmma::store_matrix_sync(c + blockIdx.x * 256, sum, 32, wmma::mem_col_major);
}

__device__ unsigned in_shared(const void* place) { return __cvta_generic_to_shared(place); }

// Each block of one warp multiplies 16 x 8 by the transpose of 8 x 8.
__global__ void fragments(const half* a, const half* b, float* c) {
  __shared__ __align__(16) half both[192];
  const int lane = threadIdx.x;
  for (int i = 0; i < 4; ++i) both[i * 32 + lane] = a[blockIdx.x * 128 + i * 32 + lane];
  for (int i = 0; i < 2; ++i) both[128 + i * 32 + lane] = b[blockIdx.x * 64 + i * 32 + lane];
  __syncthreads();
  unsigned upper, lower, right;
  asm volatile("ldmatrix.sync.aligned.m8n8.x2.shared.b16 {%0, %1}, [%2];"
               : "=r"(upper), "=r"(lower)
               : "r"(in_shared(both + lane % 16 * 8))
               : "memory");
  asm volatile("ldmatrix.sync.aligned.m8n8.x1.shared.b16 {%0}, [%1];"
               : "=r"(right)
               : "r"(in_shared(both + 128 + lane % 8 * 8))
               : "memory");
  float d[4] = {};
  asm volatile(
      "mma.sync.aligned.m16n8k8.row.col.f32.f16.f16.f32 {%0, %1, %2, %3}, {%4, %5}, {%6},"
      "{%0, %1, %2, %3};"
      : "+f"(d[0]), "+f"(d[1]), "+f"(d[2]), "+f"(d[3])
      : "r"(upper), "r"(lower), "r"(right));
  for (int i = 0; i < 4; ++i) c[blockIdx.x * 128 + i / 2 * 64 + lane * 2 + i % 2] = d[i];
}

// Both matrices of a block hold one value each, so every result is 16 times their product.
__global__ void warp_group(const half* a, const half* b, float* c) {
  __shared__ __align__(128) half left[2048], right[2048];
  for (int i = threadIdx.x; i < 2048; i += 128) left[i] = a[blockIdx.x], right[i] = b[blockIdx.x];
  asm volatile("fence.proxy.async;" ::: "memory");
  __syncthreads();
  const auto described = [](const half* matrix) {
    return (in_shared(matrix) & 0x3FFFF) >> 4 | 8ULL << 16 | 16ULL << 32;
  };
  float d[4] = {};
  asm volatile(
      "wgmma.fence.sync.aligned;"
      "wgmma.mma_async.sync.aligned.m64n8k16.f32.f16.f16 {%0, %1, %2, %3}, %4, %5, 1, 1, 1, 0, 0;"
      "wgmma.commit_group.sync.aligned; wgmma.wait_group.sync.aligned 0;"
      : "+f"(d[0]), "+f"(d[1]), "+f"(d[2]), "+f"(d[3])
      : "l"(described(left)), "l"(described(right))
      : "memory");
  for (int i = 0; i < 4; ++i) c[blockIdx.x * 512 + threadIdx.x * 4 + i] = d[i];
}

// Each block reverses 128 values, which one thread fetches.
__global__ void bulk(const float* in, float* out) {
  __shared__ __align__(16) float staged[128];
  __shared__ __align__(8) unsigned long long arrived;
  const unsigned barrier = in_shared(&arrived);
  if (threadIdx.x == 0) {
    asm volatile("mbarrier.init.shared.b64 [%0], 1; fence.proxy.async;" ::"r"(barrier) : "memory");
    asm volatile(
        "mbarrier.arrive.expect_tx.shared.b64 _, [%0], 512;"
        "cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes [%1], [%2], 512, [%0];"
        :
        : "r"(barrier), "r"(in_shared(staged)), "l"(__cvta_generic_to_global(in + blockIdx.x * 128))
        : "memory");
  }
  __syncthreads();
  for (unsigned is_done = 0; !is_done;) {
    asm volatile(
        "{ .reg .pred p; mbarrier.try_wait.parity.shared.b64 p, [%1], 0; selp.u32 %0, 1, 0, p; }"
        : "=r"(is_done)
        : "r"(barrier)
        : "memory");
  }
  out[blockIdx.x * 128 + threadIdx.x] = staged[127 - threadIdx.x];
}

// The same, through the toolkit's barrier.
__global__ void awaited(const float* in, float* out) {
  __shared__ float staged[128];
  __shared__ cuda::barrier<cuda::thread_scope_block> arrived;
  if (threadIdx.x == 0) init(&arrived, 128);
  __syncthreads();
  const int i = blockIdx.x * 128 + threadIdx.x;
  cuda::memcpy_async(staged + threadIdx.x, in + i, cuda::aligned_size_t<4>(4), arrived);
  arrived.arrive_and_wait();
  out[i] = staged[127 - threadIdx.x];
}

// The first of two warps hands its values to the second.
__global__ void handed(const float* in, float* out) {
  __shared__ float passed[32];
  if (threadIdx.x < 32) {
    passed[threadIdx.x] = in[blockIdx.x * 32 + threadIdx.x];
    asm volatile("bar.arrive 1, 64;" ::: "memory");
  } else {
    asm volatile("bar.sync 1, 64;" ::: "memory");
    out[blockIdx.x * 32 + threadIdx.x - 32] = passed[threadIdx.x - 32];
  }
}

// Each thread waits 1,000 cycles. Its four results are its id, and then three truths.
__global__ void timed(int* out) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  unsigned long long now;
  unsigned unit, units;
  asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(now));
  asm volatile("mov.u32 %0, %%smid; mov.u32 %1, %%nsmid;" : "=r"(unit), "=r"(units));
  const unsigned before = clock();
  for (const long long start = clock64(); clock64() - start < 1000;) {
  }
  out[4 * i] = i;
  out[4 * i + 1] = unsigned(clock()) - before >= 1000;
  out[4 * i + 2] = now > 0;
  out[4 * i + 3] = unit < units;
}

// The clock picks one of eight neighbours.
__global__ void sampled(const int* in, int* out) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  out[i] = in[8 * i + (clock() & 7)];
}

// Only the data tells how far it reads and writes.
__global__ void nearby(const float* in, const int* from, const int* to, float* out) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  out[i + to[i]] = in[i + from[i]] + (clock64() < 0);
}
