// The maths library. A call of an undefined __nv_NAME becomes one of OpenCL's NAME.
#pragma once

// Each defines NAME for doubles, and both NAMEf and NAME for floats.
#define DCL_MATHS(name, R, arguments, parameters, single, real)                      \
  DCL_DEVICE R(float) name##f parameters(float) { return single arguments; }         \
  DCL_DEVICE R(float) name parameters(float) { return single arguments; }            \
  DCL_DEVICE R(double) name parameters(double) { return real arguments; }            \
  namespace std { using ::name; using ::name##f; }
#define DCL_SAME(T) T
#define DCL_INT(T) int
#define DCL_X(T) (T x)
#define DCL_XY(T) (T x, T y)
#define DCL_XYZ(T) (T x, T y, T z)
#define DCL_XN(T) (T x, int n)

#define DCL_UNARY(name, single, real)                      \
  DCL_DEVICE double name(int x) { return real(x); }        \
  DCL_MATHS(name, DCL_SAME, (x), DCL_X, single, real)
#define DCL_BINARY(name, single, real)                                \
  DCL_DEVICE double name(float x, double y) { return real(x, y); }    \
  DCL_DEVICE double name(double x, float y) { return real(x, y); }    \
  DCL_MATHS(name, DCL_SAME, (x, y), DCL_XY, single, real)
#define DCL_EXTERNAL(name, R, parameters)                                            \
  extern "C" __device__ __attribute__((const)) R(float) __nv_##name##f parameters(float); \
  extern "C" __device__ __attribute__((const)) R(double) __nv_##name parameters(double);

#define DCL_EXACT1(name) DCL_UNARY(name, __builtin_##name##f, __builtin_##name)
#define DCL_EXACT2(name) DCL_BINARY(name, __builtin_##name##f, __builtin_##name)
#define DCL_LIBRARY1(name) \
  DCL_EXTERNAL(name, DCL_SAME, DCL_X) DCL_UNARY(name, __nv_##name##f, __nv_##name)
#define DCL_LIBRARY2(name) \
  DCL_EXTERNAL(name, DCL_SAME, DCL_XY) DCL_BINARY(name, __nv_##name##f, __nv_##name)
#ifdef DCL_FAST_MATH
#define DCL_QUICK(name) __##name##f
#else
#define DCL_QUICK(name) __nv_##name##f
#endif
#define DCL_QUICK1(name) \
  DCL_EXTERNAL(name, DCL_SAME, DCL_X) DCL_UNARY(name, DCL_QUICK(name), __nv_##name)

DCL_EXACT1(sqrt) DCL_EXACT1(fabs) DCL_EXACT1(floor) DCL_EXACT1(ceil) DCL_EXACT1(trunc)
DCL_EXACT1(rint) DCL_EXACT1(nearbyint)
DCL_EXACT2(fmin) DCL_EXACT2(fmax) DCL_EXACT2(copysign)
DCL_MATHS(fma, DCL_SAME, (x, y, z), DCL_XYZ, __builtin_fmaf, __builtin_fma)

DCL_QUICK1(sin) DCL_QUICK1(cos) DCL_QUICK1(tan) DCL_QUICK1(exp) DCL_QUICK1(exp10)
DCL_QUICK1(log) DCL_QUICK1(log2) DCL_QUICK1(log10)
DCL_LIBRARY1(acos) DCL_LIBRARY1(acosh) DCL_LIBRARY1(asin) DCL_LIBRARY1(asinh) DCL_LIBRARY1(atan)
DCL_LIBRARY1(atanh) DCL_LIBRARY1(cbrt) DCL_LIBRARY1(cosh) DCL_LIBRARY1(cospi) DCL_LIBRARY1(erf)
DCL_LIBRARY1(erfc) DCL_LIBRARY1(exp2) DCL_LIBRARY1(expm1) DCL_LIBRARY1(lgamma) DCL_LIBRARY1(log1p)
DCL_LIBRARY1(logb) DCL_LIBRARY1(round) DCL_LIBRARY1(sinh) DCL_LIBRARY1(sinpi) DCL_LIBRARY1(tanh)
DCL_LIBRARY1(tgamma)
DCL_LIBRARY2(atan2) DCL_LIBRARY2(fdim) DCL_LIBRARY2(fmod) DCL_LIBRARY2(hypot)
DCL_LIBRARY2(nextafter) DCL_LIBRARY2(remainder)

DCL_EXTERNAL(pow, DCL_SAME, DCL_XY)
DCL_DEVICE float pow(float x, int n) { return __nv_powf(x, n); }
DCL_DEVICE double pow(double x, int n) { return __nv_pow(x, n); }
DCL_DEVICE double pow(int x, int n) { return __nv_pow(x, n); }
DCL_DEVICE double pow(int x, double y) { return __nv_pow(x, y); }
DCL_BINARY(pow, DCL_QUICK(pow), __nv_pow)
DCL_EXTERNAL(ldexp, DCL_SAME, DCL_XN)
DCL_MATHS(ldexp, DCL_SAME, (x, n), DCL_XN, __nv_ldexpf, __nv_ldexp)
DCL_MATHS(scalbn, DCL_SAME, (x, n), DCL_XN, __nv_ldexpf, __nv_ldexp)
DCL_EXTERNAL(ilogb, DCL_INT, DCL_X)
DCL_MATHS(ilogb, DCL_INT, (x), DCL_X, __nv_ilogbf, __nv_ilogb)

#define DCL_TEST(name)                                              \
  DCL_DEVICE bool name(float x) { return __builtin_##name(x); }     \
  DCL_DEVICE bool name(double x) { return __builtin_##name(x); }    \
  namespace std { using ::name; }
DCL_TEST(isnan) DCL_TEST(isinf) DCL_TEST(isfinite) DCL_TEST(signbit)

#define DCL_COMPOSED(f, T)                                                              \
  DCL_DEVICE void sincos##f(T x, T* s, T* c) { *s = sin(x), *c = cos(x); }              \
  DCL_DEVICE void sincospi##f(T x, T* s, T* c) { *s = sinpi(x), *c = cospi(x); }        \
  DCL_DEVICE T normcdf##f(T x) { return erfc(x * T(-0.70710678118654752440)) / 2; }     \
  DCL_DEVICE T rcbrt##f(T x) { return 1 / cbrt(x); }                                    \
  DCL_DEVICE T rhypot##f(T x, T y) { return 1 / hypot(x, y); }                          \
  DCL_DEVICE T norm3d##f(T x, T y, T z) { return hypot(hypot(x, y), z); }               \
  DCL_DEVICE T rnorm3d##f(T x, T y, T z) { return 1 / norm3d##f(x, y, z); }             \
  DCL_DEVICE long lrint##f(T x) { return rint(x); }                                     \
  DCL_DEVICE long long llrint##f(T x) { return rint(x); }                               \
  DCL_DEVICE long lround##f(T x) { return round(x); }                                   \
  DCL_DEVICE long long llround##f(T x) { return round(x); }                             \
  DCL_DEVICE T nan##f(const char*) { return __builtin_nan##f(""); }                     \
  DCL_DEVICE T modf##f(T x, T* whole) {                                                 \
    *whole = trunc(x);                                                                  \
    return copysign(isinf(x) ? T(0) : x - *whole, x);                                   \
  }                                                                                     \
  DCL_DEVICE T frexp##f(T x, int* exponent) {                                           \
    *exponent = x != 0 && isfinite(x) ? ilogb(x) + 1 : 0;                               \
    return ldexp(x, -*exponent);                                                        \
  }
DCL_COMPOSED(f, float)
DCL_COMPOSED(, double)
DCL_DEVICE void sincos(float x, float* s, float* c) { sincosf(x, s, c); }
DCL_DEVICE float rsqrt(float x) { return rsqrtf(x); }
DCL_DEVICE double rsqrt(double x) { return 1 / sqrt(x); }
DCL_DEVICE float fdividef(float x, float y) { return x / y; }

DCL_DEVICE int abs(int x) { return x < 0 ? 0U - x : x; }
DCL_DEVICE long abs(long x) { return x < 0 ? 0UL - x : x; }
DCL_DEVICE long long abs(long long x) { return x < 0 ? 0ULL - x : x; }
DCL_DEVICE float abs(float x) { return fabs(x); }
DCL_DEVICE double abs(double x) { return fabs(x); }
DCL_DEVICE long labs(long x) { return abs(x); }
DCL_DEVICE long long llabs(long long x) { return abs(x); }
namespace std { using ::abs; }

#define DCL_EXTREMES(least, most, R, A, B)                                       \
  static DCL_BOTH R least(A x, B y) { return (R)x < (R)y ? (R)x : (R)y; }        \
  static DCL_BOTH R most(A x, B y) { return (R)x > (R)y ? (R)x : (R)y; }
#define DCL_INTEGER_EXTREMES(T)                              \
  DCL_EXTREMES(min, max, T, T, T)                            \
  DCL_EXTREMES(min, max, unsigned T, unsigned T, T)          \
  DCL_EXTREMES(min, max, unsigned T, T, unsigned T)          \
  DCL_EXTREMES(min, max, unsigned T, unsigned T, unsigned T)
DCL_INTEGER_EXTREMES(int) DCL_INTEGER_EXTREMES(long) DCL_INTEGER_EXTREMES(long long)
DCL_EXTREMES(umin, umax, unsigned, unsigned, unsigned)
DCL_EXTREMES(llmin, llmax, long long, long long, long long)
DCL_EXTREMES(ullmin, ullmax, unsigned long long, unsigned long long, unsigned long long)
#define DCL_REAL_EXTREMES(f, R, A, B)                                   \
  static DCL_BOTH R min(A x, B y) { return __builtin_fmin##f(x, y); }   \
  static DCL_BOTH R max(A x, B y) { return __builtin_fmax##f(x, y); }
DCL_REAL_EXTREMES(f, float, float, float)
DCL_REAL_EXTREMES(, double, double, double)
DCL_REAL_EXTREMES(, double, float, double)
DCL_REAL_EXTREMES(, double, double, float)
