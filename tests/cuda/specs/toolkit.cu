// The CUDA toolkit's own libraries, which only nvcc has. Each kernel is one block of 128 threads.
#include <cooperative_groups.h>
#include <cooperative_groups/reduce.h>
#include <curand_kernel.h>

#include <cub/block/block_radix_sort.cuh>

namespace cg = cooperative_groups;
#define KERNEL(name) extern "C" __global__ void name(unsigned* x)

// Skipping ahead goes through 200 KiB of tables, and must equal drawing one by one.
KERNEL(skipping) {
  curandState skipped, stepped;
  curand_init(7, threadIdx.x, x[threadIdx.x], &skipped);
  curand_init(7, threadIdx.x, 0, &stepped);
  const unsigned first = curand(&stepped);
  for (unsigned i = 1; i < x[threadIdx.x]; ++i) curand(&stepped);
  x[threadIdx.x] = curand(&skipped) == curand(&stepped) ? first : 0;
}

KERNEL(sorting) {
  using sorter = cub::BlockRadixSort<unsigned, 128, 1>;
  __shared__ sorter::TempStorage scratch;
  unsigned keys[1] = {x[threadIdx.x]};
  sorter(scratch).Sort(keys);
  x[threadIdx.x] = keys[0];
}

KERNEL(wide_tiles) {
  const auto tile = cg::tiled_partition<64>(cg::this_thread_block());
  x[threadIdx.x] = cg::reduce(tile, x[threadIdx.x], cg::plus<unsigned>());
}
