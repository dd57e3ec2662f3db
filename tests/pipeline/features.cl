// What kernels commonly hold. Each writes 64 words for each work-item.
#pragma OPENCL EXTENSION cl_khr_int64_base_atomics : enable
#define START                        \
  const int i = get_global_id(0);    \
  global uint* to = out + 64 * i;    \
  const uint u = in[i], v = in[i + 1]; \
  const int s = u, t = v;            \
  const float x = s / 1e8f, y = t / 3e8f
#define PUT(value) *to++ = (value)
#define REAL(value) PUT(as_uint((float)(value)))
#define WIDE(value) (PUT((ulong)(value)), PUT((ulong)(value) >> 32))
#define FOUR(value) (vstore4(as_uint4(value), 0, to), to += 4)

typedef float real;
enum colour { red = 1, green = 5 };
struct inner { char tag; short pair[2]; } __attribute__((aligned(4)));
typedef struct { real mass; int count; struct inner in; } body;
typedef union { float f; uint bits; uchar bytes[4]; } pun;
typedef struct __attribute__((packed)) { uchar head; uint rest; } tight;

constant float weights[2][3] = {{0.1f, -0.0f, 1e-40f}, {3.4e38f, 7, 1.0f / 3}};
constant float edges[] = {INFINITY, -INFINITY, 1};
constant body bodies[2] = {{1.5f, -2, {'a', {3, -4}}}, {2.5f, 7, {'b', {5, 6}}}};
constant char word[] = "a \"b\"\n";

inline int twice(int n) { return 2 * n; }
static body heavier(body b, float by) { b.mass += by; b.in.pair[1]--; return b; }
void bump(global uint* p, int* mine, local uint* ours) { *p += ++*mine + *ours; }
__attribute__((overloadable)) int kind(int n) { return n >> 3; }
__attribute__((overloadable)) int kind(uint n) { return n >> 3; }

kernel void integers(global const uint* restrict in, global uint* out, body b, short small) {
  START;
  const char c = s;
  const ushort h = u;
  PUT(s / (t % 1000 | 1)); PUT(u / (v % 1000 | 1)); PUT(s % 7); PUT(s >> t); PUT(u >> v); PUT(u << v);
  PUT(c * small); PUT((ushort)(h * (uint)h)); PUT(c >> 2); PUT(s < t); PUT(u < v); PUT(!u || v > 9 && s < 0);
  WIDE((long)s * t); WIDE((ulong)u * v); WIDE(-(long)u / 3); WIDE(LONG_MIN + u); PUT(s == INT_MIN);
  PUT(min(s, t)); PUT(min(u, v)); PUT(mul_hi(s, t)); PUT(mul_hi(u, v)); PUT(abs(c)); PUT(abs_diff(s, t));
  PUT(add_sat(c, (char)t)); PUT(clz(h)); PUT(popcount(s)); PUT(rotate(u, v)); PUT(clamp(s, -5, 900));
  PUT(mad24(c, 3, 4)); WIDE(upsample(s, v)); PUT(convert_uchar_sat(s)); PUT(convert_char_sat(u));
  PUT(twice(c)); PUT(kind(s)); PUT(kind(u)); PUT(s & 1 ? red : green); PUT(u - 1); PUT(-u); PUT(~h);
  switch (u % 7) {
    case 0: PUT(10);
    case 1: PUT(11); break;
    case 4: case 5: return;
    default: PUT(12);
  }
  PUT(13);
}

kernel void reals(global const uint* in, global uint* out, body b, short small) {
  START;
  const float nan = u & 1 ? NAN : x;
  const double d = s / 7.0;
  REAL(x * y + b.mass); REAL(x * y - x); REAL(1 - x * y); REAL(fma(x, y, x)); REAL(mad(x, y, y));
  const float product = x * y;
  REAL(product + x); REAL(x / y); REAL(-x); REAL(- -x - -y); REAL(x * 0.1); REAL(sqrt(fabs(x)));
  PUT(nan < y); PUT(!(nan >= y)); PUT(nan != nan); PUT(isnan(nan)); PUT((bool)nan);
  if (nan > y) PUT(1); else { PUT(2); PUT(3); }
  PUT((int)x); PUT((uint)fabs(x)); PUT((int)(uint)(3e9f + fabs(x)) >> 1); REAL(u); REAL(s); REAL((char)s);
  PUT(convert_int_rtn(x)); REAL(convert_float_rtz(u)); WIDE(as_ulong(d * d + 0.1)); WIDE((long)(d * 99));
  int exponent;
  float cosine;
  REAL(frexp(x, &exponent)); PUT(exponent); REAL(sincos(x, &cosine)); REAL(cosine);
  REAL(ldexp(x, t % 5)); REAL(pown(x, -2)); REAL(native_exp(y)); REAL(fmod(x, y));
  REAL(weights[u % 2][v % 3]); REAL(edges[u % 3]); PUT(word[u % 7]); REAL(as_float(0x7fc01234));
  REAL(vload_half(i, (global const half*)out + 64 * 2 * 32));
  vstore_half_rtz(x, 1, (global half*)to);
}

kernel void vectors(global const uint* in, global uint* out, body b, short small) {
  START;
  const int4 n = as_int4(vload4(0, in + i));
  float4 f = convert_float4(n) / 1e9f;
  FOUR(f.wzyx * f + 1.0f); FOUR(n >> 3); FOUR(as_uint4(n) >> 3); FOUR(n / 5); FOUR(f < f.yzwx);
  FOUR(n > 0 ? f : -f); FOUR(n && n.yyxx < 0); FOUR(max(n, 7)); FOUR(select(f, f * 2, n));
  f.xz = (float2)(x, y);
  f.hi += f.even;
  f[u % 4] = 9;
  FOUR(f); REAL(f[v % 4]); REAL(dot(f, f)); PUT(any(n < 0)); PUT(all(isless(f, (float4)10)));
  float3 p[2] = {f.xyz, cross(f.xyz, f.wxy)};
  vstore3(as_uint3(p[u & 1] + x), 0, to);
  to += 3;
  const uchar16 bytes = as_uchar16(n);
  FOUR(bytes.sfedcba9876543210 + (uchar)200); FOUR(convert_int4(as_char4(s))); FOUR(as_short8(n) * (short)3);
  FOUR(convert_double2(f.lo) * 0.1);
}

kernel void memory(global const uint* in, global uint* out, body b, short small) {
  START;
  local uint shared[8], counter;
  int table[20] = {0};
  int primes[5] = {2, 3, 5, 7, 11};
  table[u % 20] = primes[v % 5];
  primes[u % 5] = 1;
  PUT(table[v % 20]); PUT(table[u % 20]); PUT(primes[v % 5]);
  const body made = heavier(u & 1 ? b : bodies[v & 1], x);
  REAL(made.mass); PUT(made.count); PUT(made.in.tag); PUT(made.in.pair[v & 1]); REAL(b.mass);
  ((global body*)to)->in.pair[0] = 3;
  ((global body*)to)[1] = ((global const body*)in)[i % 4];
  to += 8;
  pun p = {x};
  p.bytes[v % 4] ^= 1;
  PUT(p.bits); PUT(((global const tight*)in)[i].rest);
  global const uint* walker = u & 2 ? in : in + 5;
  while (walker < in + 9) walker += 2;
  PUT(walker - in);

  counter = 0;
  event_t copied = async_work_group_copy(shared, in + 8 * get_group_id(0), 8, 0);
  wait_group_events(1, &copied);
  barrier(CLK_LOCAL_MEM_FENCE);
  atomic_add(&counter, u);
  int mine = 3;
  bump(to++, &mine, shared + v % 8);
  barrier(CLK_LOCAL_MEM_FENCE);
  PUT(counter); PUT(mine);
  atomic_min((global int*)to++, s); atomic_max(to++, u);
  const uint old = atomic_cmpxchg(to++, 0, v);
  PUT(old); PUT(*(volatile global const uint*)in);
  atom_add((global long*)(out + 64 * i + 62), (long)s);
}

kernel void prints(global const uint* in, global uint* out, body b, short small) {
  if (get_global_id(0) == 3) printf("%d %u %.3f %s \"%v2hld\"\n", small, in[0], b.mass, "text", (int2)(-1, 2));
}

kernel void calls_a_kernel(global const uint* in, global uint* out, body b, short small) {
  integers(in + 1, out, b, -small);
}
