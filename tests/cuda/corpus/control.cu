// Control flow that is hard to structure.

__device__ __noinline__ unsigned gcd(unsigned a, unsigned b, int* divisions) {
  while (b != 0) {
    const unsigned rest = a % b;
    a = b;
    b = rest;
    ++*divisions;
  }
  return a;
}

struct Fraction {
  unsigned above, below;
};

__device__ __noinline__ Fraction lowest_terms(Fraction f, int* divisions) {
  const unsigned common = gcd(f.above, f.below, divisions);
  return {f.above / common, f.below / common};
}

__global__ void fractions(const uint2* in, uint4* out) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  int divisions = 0;
  const Fraction f = lowest_terms({in[i].x, in[i].y}, &divisions);
  const unsigned with_360 = gcd(f.above, 360, &divisions);
  out[i] = make_uint4(f.above, f.below, with_360, divisions);
}

// Every thread runs the same byte code on its own value.
__global__ void interpret(const unsigned char* code, int length, const unsigned* in,
                          unsigned* out) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  unsigned a = in[i], b = 1;
  for (int at = 0; at < length; at++) {
    switch (code[at]) {
      case 0: a += b; break;
      case 1: a ^= a >> 7; break;
      case 2: b = a * 3 + 1; break;
      case 3: a = a << 5 | a >> 27; break;
      case 4: b -= a; // and goes on
      case 5: a *= 2654435761u; break;
      case 6:
        if (a & 1) at++;
        break;
      case 7: a = ~a; continue;
      case 8: b ^= a; break;
      case 9: a -= b >> 3; break;
      case 10: b = min(a, b) + 9; break;
      case 11:
        if (a % 16 == 0) {
          out[i] = b;
          return;
        }
        break;
      default: a++;
    }
    b++;
  }
  out[i] = a + b;
}

// The median of a window, by insertion into an array of the thread's own.
__global__ void median(const float* in, float* out, int window) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  float sorted[15];
  for (int k = 0; k < window; k++) {
    const float value = in[i + k];
    int at = k;
    for (; at > 0 && sorted[at - 1] > value; at--) sorted[at] = sorted[at - 1];
    sorted[at] = value;
  }
  out[i] = sorted[window / 2];
}

// A loop with two ways in.
__global__ void collatz(const unsigned* in, int* out, int most) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  unsigned n = in[i];
  int steps = 0;
  if (n % 2 == 0) goto even;
odd:
  if (n == 1 || steps >= most) goto done;
  n = 3 * n + 1;
  steps++;
even:
  n /= 2;
  steps++;
  if (n % 2 == 1) goto odd;
  if (steps < most) goto even;
done:
  out[i] = steps;
}

struct Generator {
  unsigned state;
  // A multiple of 1/256 in [0, 1), so that all arithmetic on it is exact.
  __device__ float next() {
    state = state * 1664525u + 1013904223u;
    return (state >> 24) / 256.0f;
  }
};

// Particles wander through a slab, until they are reflected, let through or absorbed.
__global__ void wander(const unsigned* seeds, int4* fates, int particles, float thickness) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  Generator random = {seeds[i]};
  int4 tally = {0, 0, 0, 0};
  for (int particle = 0; particle < particles; particle++) {
    float depth = 0, heading = 1, weight = 1;
    for (int bounce = 0;; bounce++) {
      depth += heading * random.next();
      if (depth < 0) {
        tally.x++;
        break;
      }
      if (depth > thickness) {
        if (++tally.y == 3) goto enough;
        break;
      }
      if (bounce == 30 || (depth > 1 && random.next() < 0.125f)) {
        tally.z++;
        break;
      }
      weight *= 0.5f;
      if (weight < 0.01f) {
        if (random.next() < 0.5f) break;
        weight = 1;
      }
      float across;
      do {
        heading = 2 * random.next() - 1;
        across = random.next();
        tally.w++;
      } while (heading * heading + across * across > 1 || heading == 0);
    }
  }
enough:
  fates[i] = tally;
}
