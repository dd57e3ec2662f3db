// Atomics and fences. One that is promised to a block or to the system is the device's.
#pragma once

#define DCL_ATOMIC(name, T, call)                                     \
  DCL_DEVICE T name(T* to, T value) { return call; }                  \
  DCL_DEVICE T name##_block(T* to, T value) { return call; }          \
  DCL_DEVICE T name##_system(T* to, T value) { return call; }
// `S` is the signed type, and `s` and `own` end the names of the built-ins for it and for `T`.
#define DCL_INTEGER_ATOMICS(T, S, s, own)                                       \
  DCL_ATOMIC(atomicAdd, T, __nvvm_atom_add_gen_##s((S*)to, value))              \
  DCL_ATOMIC(atomicSub, T, __nvvm_atom_add_gen_##s((S*)to, 0ULL - value))       \
  DCL_ATOMIC(atomicExch, T, __nvvm_atom_xchg_gen_##s((S*)to, value))            \
  DCL_ATOMIC(atomicAnd, T, __nvvm_atom_and_gen_##s((S*)to, value))              \
  DCL_ATOMIC(atomicOr, T, __nvvm_atom_or_gen_##s((S*)to, value))                \
  DCL_ATOMIC(atomicXor, T, __nvvm_atom_xor_gen_##s((S*)to, value))              \
  DCL_ATOMIC(atomicMin, T, __nvvm_atom_min_gen_##own(to, value))                \
  DCL_ATOMIC(atomicMax, T, __nvvm_atom_max_gen_##own(to, value))                \
  DCL_DEVICE T atomicCAS(T* to, T expected, T value) {                          \
    return __nvvm_atom_cas_gen_##s((S*)to, expected, value);                    \
  }                                                                             \
  DCL_DEVICE T atomicCAS_block(T* to, T old, T value) { return atomicCAS(to, old, value); } \
  DCL_DEVICE T atomicCAS_system(T* to, T old, T value) { return atomicCAS(to, old, value); }
DCL_INTEGER_ATOMICS(int, int, i, i)
DCL_INTEGER_ATOMICS(unsigned, int, i, ui)
DCL_INTEGER_ATOMICS(long long, long long, ll, ll)
DCL_INTEGER_ATOMICS(unsigned long long, long long, ll, ull)
DCL_ATOMIC(atomicInc, unsigned, __nvvm_atom_inc_gen_ui(to, value))
DCL_ATOMIC(atomicDec, unsigned, __nvvm_atom_dec_gen_ui(to, value))
DCL_ATOMIC(atomicExch, float, __int_as_float(atomicExch((int*)to, __float_as_int(value))))
DCL_ATOMIC(atomicAdd, float, __nvvm_atom_add_gen_f(to, value))
#if __CUDA_ARCH__ >= 600
DCL_ATOMIC(atomicAdd, double, __nvvm_atom_add_gen_d(to, value))
#endif

DCL_DEVICE void __threadfence_block() { __nvvm_membar_cta(); }
DCL_DEVICE void __threadfence() { __nvvm_membar_gl(); }
DCL_DEVICE void __threadfence_system() { __nvvm_membar_sys(); }
