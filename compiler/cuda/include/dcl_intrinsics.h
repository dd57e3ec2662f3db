// The functions that are one PTX instruction, or nearly.
#pragma once

// Each type is followed by its constraint in inline PTX.
#define DCL_PTX1(name, op, R, r, A, a)                 \
  DCL_DEVICE R name(A x) {                             \
    R out;                                             \
    asm(op " %0, %1;" : "=" #r(out) : #a(x));          \
    return out;                                        \
  }
#define DCL_PTX2(name, op, T, t)                       \
  DCL_DEVICE T name(T x, T y) {                        \
    T out;                                             \
    asm(op " %0, %1, %2;" : "=" #t(out) : #t(x), #t(y)); \
    return out;                                        \
  }
#define DCL_PTX3(name, op, T, t)                                    \
  DCL_DEVICE T name(T x, T y, T z) {                                \
    T out;                                                          \
    asm(op " %0, %1, %2, %3;" : "=" #t(out) : #t(x), #t(y), #t(z)); \
    return out;                                                     \
  }

#ifdef DCL_FLUSH_TO_ZERO
#define DCL_F32 ".ftz.f32"
#else
#define DCL_F32 ".f32"
#endif

#define DCL_ARITHMETIC(p, mode, op, T, t)               \
  DCL_PTX2(__##p##add_##mode, "add." op, T, t)          \
  DCL_PTX2(__##p##sub_##mode, "sub." op, T, t)          \
  DCL_PTX2(__##p##mul_##mode, "mul." op, T, t)          \
  DCL_PTX2(__##p##div_##mode, "div." op, T, t)          \
  DCL_PTX1(__##p##rcp_##mode, "rcp." op, T, t, T, t)    \
  DCL_PTX1(__##p##sqrt_##mode, "sqrt." op, T, t, T, t)
#define DCL_INTEGER_CONVERSIONS(name, ptx, T, t, mode, m)                      \
  DCL_PTX1(__float2##name##_##mode, "cvt." m "i." ptx ".f32", T, t, float, f)  \
  DCL_PTX1(__double2##name##_##mode, "cvt." m "i." ptx ".f64", T, t, double, d) \
  DCL_PTX1(__##name##2float_##mode, "cvt." m ".f32." ptx, float, f, T, t)      \
  DCL_PTX1(__##name##2double_##mode, "cvt." m ".f64." ptx, double, d, T, t)
#define DCL_ROUNDED(mode, m)                                                 \
  DCL_ARITHMETIC(f, mode, m DCL_F32, float, f)                               \
  DCL_ARITHMETIC(d, mode, m ".f64", double, d)                               \
  DCL_PTX3(__fmaf_##mode, "fma." m DCL_F32, float, f)                        \
  DCL_PTX3(__fma_##mode, "fma." m ".f64", double, d)                         \
  DCL_PTX1(__double2float_##mode, "cvt." m ".f32.f64", float, f, double, d)  \
  DCL_INTEGER_CONVERSIONS(int, "s32", int, r, mode, m)                       \
  DCL_INTEGER_CONVERSIONS(uint, "u32", unsigned, r, mode, m)                 \
  DCL_INTEGER_CONVERSIONS(ll, "s64", long long, l, mode, m)                  \
  DCL_INTEGER_CONVERSIONS(ull, "u64", unsigned long long, l, mode, m)
DCL_ROUNDED(rn, "rn")
DCL_ROUNDED(rz, "rz")
DCL_ROUNDED(ru, "rp")
DCL_ROUNDED(rd, "rm")

DCL_PTX1(__saturatef, "cvt.sat.f32.f32", float, f, float, f)
DCL_PTX1(__dcl_exp2f, "ex2.approx" DCL_F32, float, f, float, f)
DCL_PTX1(__log2f, "lg2.approx" DCL_F32, float, f, float, f)
DCL_PTX1(__sinf, "sin.approx" DCL_F32, float, f, float, f)
DCL_PTX1(__cosf, "cos.approx" DCL_F32, float, f, float, f)
DCL_PTX1(rsqrtf, "rsqrt.approx" DCL_F32, float, f, float, f)
DCL_PTX2(__fdividef, "div.approx" DCL_F32, float, f)
DCL_DEVICE float __frsqrt_rn(float x) { return 1 / __builtin_sqrt(x); }
DCL_DEVICE float __expf(float x) { return __dcl_exp2f(x * 1.442695041f); }
DCL_DEVICE float __exp10f(float x) { return __dcl_exp2f(x * 3.321928095f); }
DCL_DEVICE float __logf(float x) { return __log2f(x) * 0.6931471806f; }
DCL_DEVICE float __log10f(float x) { return __log2f(x) * 0.3010299957f; }
DCL_DEVICE float __powf(float x, float y) { return __dcl_exp2f(y * __log2f(x)); }
DCL_DEVICE float __tanf(float x) { return __fdividef(__sinf(x), __cosf(x)); }
DCL_DEVICE void __sincosf(float x, float* s, float* c) { *s = __sinf(x), *c = __cosf(x); }

#define DCL_BITS(name, R, A) \
  DCL_DEVICE R name(A x) { return __builtin_bit_cast(R, x); }
DCL_BITS(__float_as_int, int, float)
DCL_BITS(__float_as_uint, unsigned, float)
DCL_BITS(__int_as_float, float, int)
DCL_BITS(__uint_as_float, float, unsigned)
DCL_BITS(__double_as_longlong, long long, double)
DCL_BITS(__longlong_as_double, double, long long)
DCL_DEVICE int __double2hiint(double x) { return __double_as_longlong(x) >> 32; }
DCL_DEVICE int __double2loint(double x) { return __double_as_longlong(x); }
DCL_DEVICE double __hiloint2double(int high, int low) {
  return __longlong_as_double((unsigned long long)high << 32 | (unsigned)low);
}

DCL_DEVICE int __popc(unsigned x) { return __builtin_popcount(x); }
DCL_DEVICE int __popcll(unsigned long long x) { return __builtin_popcountll(x); }
DCL_DEVICE int __ffs(int x) { return __builtin_ffs(x); }
DCL_DEVICE int __ffsll(long long x) { return __builtin_ffsll(x); }
DCL_DEVICE unsigned __brev(unsigned x) { return __builtin_bitreverse32(x); }
DCL_DEVICE unsigned long long __brevll(unsigned long long x) { return __builtin_bitreverse64(x); }
DCL_PTX1(__clz, "clz.b32", int, r, int, r)
DCL_PTX1(__clzll, "clz.b64", int, r, long long, l)
DCL_PTX2(__mulhi, "mul.hi.s32", int, r)
DCL_PTX2(__umulhi, "mul.hi.u32", unsigned, r)
DCL_PTX2(__mul64hi, "mul.hi.s64", long long, l)
DCL_PTX2(__umul64hi, "mul.hi.u64", unsigned long long, l)
DCL_PTX2(__mul24, "mul24.lo.s32", int, r)
DCL_PTX2(__umul24, "mul24.lo.u32", unsigned, r)
DCL_PTX3(__usad, "sad.u32", unsigned, r)
DCL_PTX3(__funnelshift_l, "shf.l.wrap.b32", unsigned, r)
DCL_PTX3(__funnelshift_lc, "shf.l.clamp.b32", unsigned, r)
DCL_PTX3(__funnelshift_r, "shf.r.wrap.b32", unsigned, r)
DCL_PTX3(__funnelshift_rc, "shf.r.clamp.b32", unsigned, r)
DCL_PTX3(__dp4a, "dp4a.s32.s32", int, r)
DCL_PTX3(__dp4a, "dp4a.u32.u32", unsigned, r)
DCL_DEVICE unsigned __sad(int x, int y, unsigned z) { return __nvvm_sad_i(x, y, z); }
DCL_DEVICE unsigned __byte_perm(unsigned x, unsigned y, unsigned s) {
  return __nvvm_prmt(x, y, s & 0x7777);
}
DCL_DEVICE int __hadd(int x, int y) { return (x & y) + ((x ^ y) >> 1); }
DCL_DEVICE int __rhadd(int x, int y) { return (x | y) - ((x ^ y) >> 1); }
DCL_DEVICE unsigned __uhadd(unsigned x, unsigned y) { return (x & y) + ((x ^ y) >> 1); }
DCL_DEVICE unsigned __urhadd(unsigned x, unsigned y) { return (x | y) - ((x ^ y) >> 1); }

// Hints about caches change no value.
#define DCL_LOAD(name) \
  template <typename T> DCL_DEVICE T name(const T* from) { return *from; }
#define DCL_STORE(name) \
  template <typename T, typename V> DCL_DEVICE void name(T* to, V value) { *to = value; }
DCL_LOAD(__ldg) DCL_LOAD(__ldca) DCL_LOAD(__ldcg) DCL_LOAD(__ldcs) DCL_LOAD(__ldlu)
DCL_STORE(__stwb) DCL_STORE(__stcg) DCL_STORE(__stcs) DCL_STORE(__stwt)

DCL_DEVICE void __trap() { asm volatile("trap;"); }
DCL_DEVICE long long clock64() { return __nvvm_read_ptx_sreg_clock64(); }

// No texture can be translated. With these, the error says so and names the line.
typedef unsigned long long cudaTextureObject_t;
template <typename T>
DCL_DEVICE T __dcl_texture(cudaTextureObject_t texture, float x, float y) {
  float lanes[4];
  asm volatile("tex.2d.v4.f32.f32 {%0, %1, %2, %3}, [%4, {%5, %6}];"
               : "=f"(lanes[0]), "=f"(lanes[1]), "=f"(lanes[2]), "=f"(lanes[3])
               : "l"(texture), "f"(x), "f"(y));
  return *(T*)lanes;
}
#define DCL_TEXTURE(name)                                                                  \
  template <typename T>                                                                    \
  DCL_DEVICE T name(cudaTextureObject_t texture, float x, float y = 0, float = 0) {        \
    return __dcl_texture<T>(texture, x, y);                                                \
  }
DCL_TEXTURE(tex1Dfetch) DCL_TEXTURE(tex1D) DCL_TEXTURE(tex2D) DCL_TEXTURE(tex3D)
