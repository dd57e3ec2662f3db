// Hashes, bit operations and long arithmetic.
#include <stdint.h>

__device__ __forceinline__ uint64_t folded_product(uint64_t a, uint64_t b) {
  return a * b ^ __umul64hi(a, b);
}

__global__ void hash_keys(const uint32_t* keys, uint32_t* slots, uint32_t table, int rounds) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  uint64_t state = (uint64_t)keys[i] * 0x9E3779B1u;
  for (int round = 0; round < rounds; round++) {
    state = folded_product(state ^ 0xA0761D6478BD642Full, 0xE7037ED1A0B428DBull + round);
    state = state << 23 | state >> 41;
  }
  slots[i] = __umulhi((uint32_t)state, table) + (uint32_t)(state % 1000003);
}

__global__ void twiddle(const unsigned* in, unsigned* out, int rounds) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  unsigned x = in[i];
  for (int round = 0; round < rounds; round++) {
    const unsigned swapped = __byte_perm(x, round, 0x0143);
    x = __funnelshift_l(__brev(x), swapped, x) + __popc(x) * __clz(x >> 9) + __ffs(x);
    x ^= (unsigned)((int)(x << 5) >> 20) + __mulhi((int)x, -77777);
  }
  out[i] = x;
}

__device__ uint4 add128(uint4 a, uint4 b) {
  uint4 sum;
  asm("add.cc.u32 %0, %4, %8;\n\t"
      "addc.cc.u32 %1, %5, %9;\n\t"
      "addc.cc.u32 %2, %6, %10;\n\t"
      "addc.u32 %3, %7, %11;"
      : "=r"(sum.x), "=r"(sum.y), "=r"(sum.z), "=r"(sum.w)
      : "r"(a.x), "r"(a.y), "r"(a.z), "r"(a.w), "r"(b.x), "r"(b.y), "r"(b.z), "r"(b.w));
  return sum;
}

__global__ void fibonacci128(const uint4* seeds, uint4* out, int steps) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  uint4 a = seeds[i], b = make_uint4(~0u, ~0u, ~0u, 0);
  for (int step = 0; step < steps; step++) {
    const uint4 next = add128(a, b);
    a = b;
    b = next;
  }
  out[i] = b;
}

// A linear congruential generator with 128 bits of state.
__global__ void lcg128(const ulonglong2* seeds, ulonglong2* out, int steps) {
  typedef unsigned __int128 wide;
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  const wide factor = (wide)0x2360ED051FC65DA4ull << 64 | 0x4385DF649FCCF645ull;
  wide state = (wide)seeds[i].y << 64 | seeds[i].x;
  for (int step = 0; step < steps; step++) state = state * factor + 0xFFFFFFFFFFFFFFF1ull;
  out[i] = make_ulonglong2((uint64_t)state, (uint64_t)(state >> 64));
}
