// CUDA's vectors. Those of three lanes are aligned as one lane is, and the others up to 16 bytes.
#pragma once

#define DCL_VECTORS(name, T)                                                                \
  struct name##1 { T x; };                                                                  \
  struct __align__(2 * sizeof(T)) name##2 { T x, y; };                                      \
  struct name##3 { T x, y, z; };                                                            \
  struct __align__(sizeof(T) < 4 ? 4 * sizeof(T) : 16) name##4 { T x, y, z, w; };           \
  static DCL_BOTH name##1 make_##name##1(T x) { return {x}; }                               \
  static DCL_BOTH name##2 make_##name##2(T x, T y) { return {x, y}; }                       \
  static DCL_BOTH name##3 make_##name##3(T x, T y, T z) { return {x, y, z}; }               \
  static DCL_BOTH name##4 make_##name##4(T x, T y, T z, T w) { return {x, y, z, w}; }
DCL_VECTORS(char, signed char)
DCL_VECTORS(uchar, unsigned char)
DCL_VECTORS(short, short)
DCL_VECTORS(ushort, unsigned short)
DCL_VECTORS(int, int)
DCL_VECTORS(uint, unsigned)
DCL_VECTORS(long, long)
DCL_VECTORS(ulong, unsigned long)
DCL_VECTORS(longlong, long long)
DCL_VECTORS(ulonglong, unsigned long long)
DCL_VECTORS(float, float)
DCL_VECTORS(double, double)

struct dim3 {
  unsigned x, y, z;
  DCL_BOTH constexpr dim3(unsigned x = 1, unsigned y = 1, unsigned z = 1) : x(x), y(y), z(z) {}
  DCL_BOTH constexpr dim3(uint3 v) : x(v.x), y(v.y), z(v.z) {}
  DCL_BOTH constexpr operator uint3() const { return {x, y, z}; }
};
