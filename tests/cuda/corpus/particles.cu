// Sums over many pairs.
#include <float.h>
#include <math.h>

namespace gravity {

__device__ float3 pull(float4 on, float4 by, float3 sum, float softening) {
  const float3 r = make_float3(by.x - on.x, by.y - on.y, by.z - on.z);
  const float inverse = rsqrtf(r.x * r.x + r.y * r.y + r.z * r.z + softening);
  const float strength = by.w * inverse * inverse * inverse;
  sum.x += r.x * strength;
  sum.y += r.y * strength;
  sum.z += r.z * strength;
  return sum;
}

__global__ void nbody(const float4* __restrict__ bodies, float4* __restrict__ forces, int n,
                      float softening) {
  extern __shared__ float4 others[];
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  const float4 mine = bodies[i];
  float3 sum = {0.0f, 0.0f, 0.0f};
  for (int first = 0; first < n; first += blockDim.x) {
    others[threadIdx.x] = bodies[first + threadIdx.x];
    __syncthreads();
#pragma unroll 8
    for (unsigned j = 0; j < blockDim.x; j++) sum = pull(mine, others[j], sum, softening);
    __syncthreads();
  }
  forces[i] = make_float4(sum.x, sum.y, sum.z, 0.0f);
}

} // namespace gravity

#define SAMPLES 128
// Each is kx, ky, kz and a magnitude.
__constant__ float4 samples[SAMPLES];

// The Q matrix of non-Cartesian magnetic resonance imaging.
__global__ void mri_q(const float* x, const float* y, const float* z, float2* q, int n) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= n) return;
  const float px = x[i], py = y[i], pz = z[i];
  float real = 0, imaginary = 0;
  for (int k = 0; k < SAMPLES; k++) {
    float sine, cosine;
    sincosf(6.2831853f * (samples[k].x * px + samples[k].y * py + samples[k].z * pz), &sine,
            &cosine);
    real += samples[k].w * cosine;
    imaginary += samples[k].w * sine;
  }
  q[i] = make_float2(real, imaginary);
}

// The Coulomb potential on a lattice, smoothly cut off.
__global__ void __launch_bounds__(128)
    cutcp(const float4* atoms, int count, float* potential, float spacing, float cutoff2) {
  const int x = blockIdx.x * 8 + threadIdx.x, y = blockIdx.y * 4 + threadIdx.y;
  const int z = blockIdx.z * 4 + threadIdx.z;
  const float inverse2 = 1.0f / cutoff2;
  float energy = 0;
  for (int i = 0; i < count; i++) {
    const float4 atom = __ldg(atoms + i);
    const float dz = atom.z - z * spacing;
    if (dz * dz >= cutoff2) continue;
    const float dx = atom.x - x * spacing, dy = atom.y - y * spacing;
    const float r2 = dx * dx + dy * dy + dz * dz;
    if (r2 < cutoff2) {
      const float s = 1.0f - r2 * inverse2;
      energy += atom.w / sqrtf(r2) * s * s;
    }
  }
  potential[(z * gridDim.y * 4 + y) * gridDim.x * 8 + x] = energy;
}

// Features are stored one after another, each for all points.
__global__ void kmeans(const float* features, const float* centres, int* membership, int points,
                       int clusters, int dimensions) {
  const int point = blockIdx.x * blockDim.x + threadIdx.x;
  if (point < points) {
    int nearest = -1;
    float least = FLT_MAX;
    for (int c = 0; c < clusters; c++) {
      float distance = 0;
      for (int d = 0; d < dimensions; d++) {
        const float apart = features[d * points + point] - centres[c * dimensions + d];
        distance += apart * apart;
      }
      if (distance < least) {
        least = distance;
        nearest = c;
      }
    }
    membership[point] = nearest;
  }
}

struct Spring {
  char steps;
  double stiffness;
  float2 rest;
  short signs[3];
};

__global__ void oscillate(Spring spring, const float2* start, double* energy, float dt) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  double x = start[i].x - spring.rest.x, v = start[i].y - spring.rest.y;
  for (int step = 0; step < spring.steps; ++step) {
    v -= dt * (spring.stiffness * x + spring.signs[step % 3]);
    x += dt * v;
  }
  energy[i] = 0.5 * (v * v + spring.stiffness * x * x);
}
