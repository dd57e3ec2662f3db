// What the threads of a block or a warp do together. __syncthreads is built into Clang.
#pragma once

DCL_DEVICE int __syncthreads_count(int holds) { return __nvvm_bar0_popc(holds); }
DCL_DEVICE int __syncthreads_and(int holds) { return __nvvm_bar0_and(holds); }
DCL_DEVICE int __syncthreads_or(int holds) { return __nvvm_bar0_or(holds); }
DCL_DEVICE void __syncwarp(unsigned mask = ~0U) { __nvvm_bar_warp_sync(mask); }

DCL_DEVICE int __all_sync(unsigned mask, int holds) { return __nvvm_vote_all_sync(mask, holds); }
DCL_DEVICE int __any_sync(unsigned mask, int holds) { return __nvvm_vote_any_sync(mask, holds); }
DCL_DEVICE int __uni_sync(unsigned mask, int holds) { return __nvvm_vote_uni_sync(mask, holds); }
DCL_DEVICE unsigned __ballot_sync(unsigned mask, int holds) {
  return __nvvm_vote_ballot_sync(mask, holds);
}
DCL_DEVICE unsigned __activemask() {
  unsigned mask;
  asm volatile("activemask.b32 %0;" : "=r"(mask));
  return mask;
}

#define DCL_SHUFFLE_AS(name, T, Bits)                                              \
  DCL_DEVICE T name(unsigned mask, T value, int lane, int width = 32) {            \
    return __builtin_bit_cast(T, name(mask, __builtin_bit_cast(Bits, value), lane, width)); \
  }
#define DCL_SHUFFLE(name, mode, last)                                                       \
  DCL_DEVICE int name(unsigned mask, int value, int lane, int width = 32) {                 \
    return __nvvm_shfl_sync_##mode##_i32(mask, value, lane, (32 - width) << 8 | last);      \
  }                                                                                         \
  DCL_SHUFFLE_AS(name, unsigned, int)                                                       \
  DCL_SHUFFLE_AS(name, float, int)                                                          \
  DCL_DEVICE long long name(unsigned mask, long long value, int lane, int width = 32) {     \
    const unsigned long long low = name(mask, (unsigned)value, lane, width);                \
    const unsigned long long high = name(mask, (unsigned)(value >> 32), lane, width);       \
    return high << 32 | low;                                                                \
  }                                                                                         \
  DCL_SHUFFLE_AS(name, unsigned long long, long long)                                       \
  DCL_SHUFFLE_AS(name, long, long long)                                                     \
  DCL_SHUFFLE_AS(name, unsigned long, long long)                                            \
  DCL_SHUFFLE_AS(name, double, long long)
DCL_SHUFFLE(__shfl_sync, idx, 31)
DCL_SHUFFLE(__shfl_up_sync, up, 0)
DCL_SHUFFLE(__shfl_down_sync, down, 31)
DCL_SHUFFLE(__shfl_xor_sync, bfly, 31)

#if __CUDA_ARCH__ >= 700
DCL_DEVICE unsigned __match_any_sync(unsigned mask, int value) {
  return __nvvm_match_any_sync_i32(mask, value);
}
DCL_DEVICE unsigned __match_any_sync(unsigned mask, unsigned value) {
  return __nvvm_match_any_sync_i32(mask, value);
}
#endif

#if __CUDA_ARCH__ >= 800
#define DCL_REDUCE(name, T, op) \
  DCL_DEVICE T __reduce_##name##_sync(unsigned mask, T value) { return __nvvm_redux_sync_##op(value, mask); }
DCL_REDUCE(add, int, add) DCL_REDUCE(min, int, min) DCL_REDUCE(max, int, max)
DCL_REDUCE(add, unsigned, add) DCL_REDUCE(min, unsigned, umin) DCL_REDUCE(max, unsigned, umax)
DCL_REDUCE(and, unsigned, and) DCL_REDUCE(or, unsigned, or) DCL_REDUCE(xor, unsigned, xor)
#endif

#if __CUDA_ARCH__ < 700
#define DCL_OLD_SHUFFLE(name) \
  template <typename T>       \
  DCL_DEVICE T name(T value, int lane, int width = 32) { return name##_sync(~0U, value, lane, width); }
DCL_OLD_SHUFFLE(__shfl) DCL_OLD_SHUFFLE(__shfl_up) DCL_OLD_SHUFFLE(__shfl_down) DCL_OLD_SHUFFLE(__shfl_xor)
#endif
