// Barriers and warp operations in awkward places. Blocks have 80 threads, so the last warp is short.
#define KERNEL(name) extern "C" __global__ void name(const int* in, int* out)
#define I (blockIdx.x * 80 + threadIdx.x)
#define LANE (threadIdx.x % 32)
#define ALL (threadIdx.x < 64 ? 0xffffffffu : 0xffffu)

KERNEL(segments) {
  const int x = in[I];
  out[I] = __shfl_up_sync(ALL, x, 3, 8) + 3 * __shfl_down_sync(ALL, x, 2, 16) +
           5 * __shfl_xor_sync(ALL, x, 5) + 7 * __shfl_sync(ALL, x, x, 4);
}

KERNEL(votes) {
  const int x = in[I];
  out[I] = __ballot_sync(ALL, x & 1) ^ (__all_sync(ALL, x > 2) + 2 * __any_sync(ALL, x > 97));
}

KERNEL(matches) {
  unsigned alike, sum;
  asm volatile("match.any.sync.b32 %0, %1, %2;" : "=r"(alike) : "r"(in[I] % 4), "r"(ALL));
  asm volatile("redux.sync.add.u32 %0, %1, %2;" : "=r"(sum) : "r"(in[I]), "r"(alike));
  out[I] = sum;
}

KERNEL(first_warp_sums) {
  __shared__ int sums[3];
  int x = in[I];
  for (int step = 8; step > 0; step /= 2) x += __shfl_xor_sync(ALL, x, step);
  if (LANE == 0) sums[threadIdx.x / 32] = x;
  __syncthreads();
  if (threadIdx.x < 32) {
    x = LANE < 3 ? sums[LANE] : 0;
    for (int step = 16; step > 0; step /= 2) x += __shfl_xor_sync(~0u, x, step);
  }
  out[I] = x;
}

KERNEL(warps_loop_apart) {
  int x = in[I];
  for (int n = __shfl_sync(ALL, x, 0) % 7; n > 0; --n) x += __shfl_xor_sync(ALL, x, 1) % 5;
  out[I] = x;
}

// The two shuffles are one meeting.
KERNEL(branches_meet) {
  if (LANE % 2) {
    out[I] = __shfl_xor_sync(ALL, in[I] * 2, 1) + 1;
  } else {
    out[I] = __shfl_xor_sync(ALL, in[I] / 3, 1) ^ 8;
  }
}

KERNEL(leavers_skip_barriers) {
  __shared__ int row[80];
  if (threadIdx.x >= 50) return;
  int x = in[I];
  for (int pass = 0; pass < 3; ++pass) {
    row[threadIdx.x] = x;
    __syncthreads();
    x += row[(threadIdx.x + 37) % 50];
    __syncthreads();
  }
  out[I] = x;
}

// PoCL would send every thread the way of the first.
KERNEL(one_block_skips_a_barrier) {
  __shared__ int row[80];
  int x = in[I];
  if (in[blockIdx.x * 80] % 2 == 0) {
    row[threadIdx.x] = x;
    __syncthreads();
    x = row[79 - threadIdx.x];
    for (int n = x % 4; n > 0; --n) x = x * 3 % 101;
  }
  out[I] = x;
}

KERNEL(barriers_count) {
  const int x = in[I];
  out[I] = __syncthreads_count(x & 1) + 100 * __syncthreads_and(x < 100) +
           200 * __syncthreads_and(x > 50) + 400 * __syncthreads_or(x > 50);
}

KERNEL(synced_warp) {
  __shared__ int row[80];
  if (threadIdx.x / 32 != 1) return;
  row[LANE] = in[I];
  __syncwarp();
  out[I] = row[31 - LANE];
}

// The rest rely on lock step, as code did before sm_70.
KERNEL(volatile_scan) {
  __shared__ volatile int row[80];
  row[threadIdx.x] = in[I];
  for (int step = 1; step < 32; step *= 2) {
    if (LANE >= step) row[threadIdx.x] += row[threadIdx.x - step];
  }
  out[I] = row[threadIdx.x];
}

__device__ unsigned old_ballot(bool vote) {
  unsigned ayes;
  asm volatile("{ .reg .pred p; setp.ne.u32 p, %1, 0; vote.ballot.b32 %0, p; }"
               : "=r"(ayes)
               : "r"((unsigned)vote));
  return ayes;
}

KERNEL(old_votes_in_a_loop) {
  unsigned total = 0;
#pragma unroll 1
  for (int pass = 0; pass < in[I] % 5; ++pass) {
    if ((LANE + pass) % 3 == 0) continue;
    total = total * 3 + old_ballot(true);
  }
  out[I] = total ^ old_ballot(in[I] & 1);
}

KERNEL(old_shuffle) {
  int x = in[I];
  if (threadIdx.x < 32) asm volatile("shfl.down.b32 %0, %0, 1, 31;" : "+r"(x));
  out[I] = x;
}

KERNEL(active_lanes) {
  if (in[I] % 2) out[I] = __activemask();
}
