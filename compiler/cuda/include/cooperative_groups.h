// The groups that are a block, or an aligned part of a warp.
#pragma once

namespace cooperative_groups {

#define DCL_MEMBER __device__ DCL_INLINE

struct thread_block {
  static DCL_MEMBER void sync() { __syncthreads(); }
  static DCL_MEMBER unsigned size() { return blockDim.x * blockDim.y * blockDim.z; }
  static DCL_MEMBER unsigned num_threads() { return size(); }
  static DCL_MEMBER unsigned thread_rank() {
    return (threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x;
  }
  static DCL_MEMBER dim3 group_index() { return blockIdx; }
  static DCL_MEMBER dim3 thread_index() { return threadIdx; }
  static DCL_MEMBER dim3 group_dim() { return blockDim; }
};

template <unsigned Size, typename Parent = void>
struct thread_block_tile {
  static_assert(Size > 0 && 32 % Size == 0, "a tile has 1, 2, 4, 8, 16 or 32 threads");
  static DCL_MEMBER unsigned first_lane() { return thread_block::thread_rank() & (32 - Size); }
  static DCL_MEMBER unsigned mask() { return ~0U >> (32 - Size) << first_lane(); }

  static DCL_MEMBER void sync() { __syncwarp(mask()); }
  static constexpr DCL_MEMBER unsigned size() { return Size; }
  static constexpr DCL_MEMBER unsigned num_threads() { return Size; }
  static DCL_MEMBER unsigned thread_rank() { return thread_block::thread_rank() % Size; }
  static DCL_MEMBER unsigned meta_group_rank() { return thread_block::thread_rank() / Size; }
  static DCL_MEMBER unsigned meta_group_size() { return (thread_block::size() + Size - 1) / Size; }
  static DCL_MEMBER int any(int holds) { return __any_sync(mask(), holds); }
  static DCL_MEMBER int all(int holds) { return __all_sync(mask(), holds); }
  static DCL_MEMBER unsigned ballot(int holds) { return __ballot_sync(mask(), holds) >> first_lane(); }
#define DCL_TILE_SHUFFLE(name) \
  template <typename T>        \
  static DCL_MEMBER T name(T value, int lane) { return __##name##_sync(mask(), value, lane, Size); }
  DCL_TILE_SHUFFLE(shfl) DCL_TILE_SHUFFLE(shfl_up) DCL_TILE_SHUFFLE(shfl_down) DCL_TILE_SHUFFLE(shfl_xor)
};

DCL_DEVICE thread_block this_thread_block() { return {}; }
template <unsigned Size>
DCL_DEVICE thread_block_tile<Size> tiled_partition(const thread_block&) { return {}; }
template <typename Group>
DCL_DEVICE void sync(const Group& group) { group.sync(); }

} // namespace cooperative_groups
