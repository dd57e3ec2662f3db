// Follows neutrons into a wall until each is absorbed, comes back or gets through.
#include <cstdio>

struct Wall {
  float thickness;  // In mean free paths.
  float absorption; // The chance that a collision absorbs.
  int layers;
};

enum Fate { REFLECTED, ABSORBED, TRANSMITTED, LOST };

__device__ unsigned fates[4];

// A number in (0, 1], from the SplitMix64 generator.
__device__ float uniform(unsigned long long& state) {
  unsigned long long bits = state += 0x9E3779B97F4A7C15ull;
  bits = (bits ^ bits >> 30) * 0xBF58476D1CE4E5B9ull;
  bits = (bits ^ bits >> 27) * 0x94D049BB133111EBull;
  return ((bits >> 40) + 1) * 0x1p-24f;
}

__device__ Fate follow(Wall wall, unsigned long long state, unsigned* absorbed) {
  float depth = 0, direction = 1;
  for (int collision = 0; collision < 10000; ++collision) {
    depth -= direction * logf(uniform(state));
    if (depth < 0) return REFLECTED;
    if (depth >= wall.thickness) return TRANSMITTED;
    if (uniform(state) <= wall.absorption) {
      atomicAdd(&absorbed[min(int(depth / wall.thickness * wall.layers), wall.layers - 1)], 1);
      return ABSORBED;
    }
    // A direction at random: that of a point which falls inside a ball.
    for (;;) {
      const float x = 2 * uniform(state) - 1, y = uniform(state), z = uniform(state);
      const float square = x * x + y * y + z * z;
      if (square > 1) continue;
      direction = x / sqrtf(square);
      break;
    }
  }
  return LOST;
}

__global__ void shoot(Wall wall, unsigned neutrons, unsigned* absorbed) {
  const unsigned neutron = blockIdx.x * blockDim.x + threadIdx.x;
  if (neutron >= neutrons) return;
  atomicAdd(&fates[follow(wall, (unsigned long long)neutron << 32, absorbed)], 1);
}

// For one GPU. dcl ignores it.
int main() {
  const Wall wall{5, 0.1f, 50};
  const unsigned neutrons = 1 << 22;
  unsigned *absorbed, counts[4];
  cudaMalloc(&absorbed, wall.layers * sizeof(unsigned));
  cudaMemset(absorbed, 0, wall.layers * sizeof(unsigned));
  shoot<<<neutrons / 128, 128>>>(wall, neutrons, absorbed);
  cudaMemcpyFromSymbol(counts, fates, sizeof counts);
  printf("%u of %u neutrons got through\n", counts[TRANSMITTED], neutrons);
}
