// Halves. A float holds enough bits that rounding twice gives the half's own +, -, * and /.
#pragma once

struct __align__(2) __half {
  unsigned short bits;
  __half() = default;
  __device__ DCL_INLINE __half(float x) { asm("cvt.rn.f16.f32 %0, %1;" : "=h"(bits) : "f"(x)); }
  __device__ DCL_INLINE __half(double x) { asm("cvt.rn.f16.f64 %0, %1;" : "=h"(bits) : "d"(x)); }
  __device__ DCL_INLINE __half(int x) : __half((double)x) {}
  __device__ DCL_INLINE operator float() const {
    float x;
    asm("cvt.f32.f16 %0, %1;" : "=f"(x) : "h"(bits));
    return x;
  }
};
struct __align__(4) __half2 { __half x, y; };
typedef __half half;
typedef __half2 half2;

DCL_DEVICE __half __float2half(float x) { return x; }
DCL_DEVICE __half __float2half_rn(float x) { return x; }
DCL_DEVICE float __half2float(__half x) { return x; }
DCL_DEVICE __half2 __floats2half2_rn(float x, float y) { return {x, y}; }
DCL_DEVICE __half2 __float22half2_rn(float2 v) { return {v.x, v.y}; }
DCL_DEVICE float2 __half22float2(__half2 v) { return {v.x, v.y}; }
DCL_DEVICE float __low2float(__half2 v) { return v.x; }
DCL_DEVICE float __high2float(__half2 v) { return v.y; }
DCL_DEVICE __half __int2half_rn(int x) { return x; }
DCL_DEVICE __half2 __float2half2_rn(float x) { return {x, x}; }
DCL_DEVICE __half2 __halves2half2(__half x, __half y) { return {x, y}; }
DCL_DEVICE __half __low2half(__half2 v) { return v.x; }
DCL_DEVICE __half __high2half(__half2 v) { return v.y; }
DCL_BITS(__half_as_ushort, unsigned short, __half)
DCL_BITS(__ushort_as_half, __half, unsigned short)

#define DCL_HALF_OPERATOR(name, op)                                                          \
  DCL_DEVICE __half operator op(__half x, __half y) { return (float)x op(float) y; }         \
  DCL_DEVICE __half& operator op##=(__half& x, __half y) { return x = x op y; }              \
  DCL_DEVICE __half name(__half x, __half y) { return x op y; }
DCL_HALF_OPERATOR(__hadd, +)
DCL_HALF_OPERATOR(__hsub, -)
DCL_HALF_OPERATOR(__hmul, *)
DCL_HALF_OPERATOR(__hdiv, /)
