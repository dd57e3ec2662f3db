// What nvcc gives every .cu file, for Clang with no CUDA toolkit.
#pragma once
#pragma clang system_header

#define __CUDACC__ 1
#define __host__ __attribute__((host))
#define __device__ __attribute__((device))
#define __global__ __attribute__((global))
#define __shared__ __attribute__((shared))
#define __constant__ __attribute__((constant))
#define __managed__ __attribute__((device))
#define __grid_constant__
#define __forceinline__ __inline__ __attribute__((always_inline))
#define __align__(bytes) __attribute__((aligned(bytes)))
#define __builtin_align__(bytes) __align__(bytes)
#define __launch_bounds__(...) __attribute__((launch_bounds(__VA_ARGS__)))

// With no line numbers of their own, these functions' instructions are blamed on their callers.
#define DCL_INLINE inline __attribute__((always_inline, nodebug))
#define DCL_DEVICE static __device__ DCL_INLINE
#define DCL_BOTH __host__ __device__ DCL_INLINE

#include <stddef.h>

#include "dcl_vectors.h"
#include <__clang_cuda_builtin_vars.h>

// These come before the standard headers, whose constexpr functions would otherwise be taken for
// the device's.
#include "dcl_intrinsics.h"
#include "dcl_maths.h"

#include "dcl_atomics.h"
#include "dcl_warps.h"

extern "C" {
__device__ int printf(const char*, ...);
__device__ int vprintf(const char*, const char*);
__device__ void* malloc(size_t);
__device__ void free(void*);
__device__ void __assertfail(const char*, const char*, unsigned, const char*, size_t);
}
DCL_DEVICE void __assert_fail(const char* test, const char* file, unsigned line, const char* in) {
  __assertfail(test, file, line, in, 1);
}
DCL_DEVICE void* memcpy(void* to, const void* from, size_t n) { return __builtin_memcpy(to, from, n); }
DCL_DEVICE void* memset(void* to, int byte, size_t n) { return __builtin_memset(to, byte, n); }

#include <assert.h>
#include <limits.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "dcl_host.h"

#define DCL_CONVERSIONS(name)                                                   \
  __device__ DCL_INLINE __cuda_builtin_##name##_t::operator dim3() const { return {x, y, z}; } \
  __device__ DCL_INLINE __cuda_builtin_##name##_t::operator uint3() const { return {x, y, z}; }
DCL_CONVERSIONS(threadIdx)
DCL_CONVERSIONS(blockIdx)
DCL_CONVERSIONS(blockDim)
DCL_CONVERSIONS(gridDim)
