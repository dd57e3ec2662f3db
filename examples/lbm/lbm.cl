// A D3Q19 lattice Boltzmann fluid with BGK collisions, in a periodic box. The populations are
// stored as one array for each direction.

#define DIRECTIONS 19

constant int cx[DIRECTIONS] = {0, 1, -1, 0, 0, 0, 0, 1, -1, 1, -1, 1, -1, 1, -1, 0, 0, 0, 0};
constant int cy[DIRECTIONS] = {0, 0, 0, 1, -1, 0, 0, 1, -1, -1, 1, 0, 0, 0, 0, 1, -1, 1, -1};
constant int cz[DIRECTIONS] = {0, 0, 0, 0, 0, 1, -1, 0, 0, 0, 0, 1, -1, -1, 1, 1, -1, -1, 1};

size_t place(int q, int x, int y, int z, int4 n) {
  return (((size_t)q * n.z + z) * n.y + y) * n.x + x;
}

int wrapped(int i, int extent) { return i < 0 ? i + extent : i >= extent ? i - extent : i; }

// A flow is the velocity, with the density in w.
float equilibrium(int q, float4 flow) {
  const float weight = q == 0 ? 1.0f / 3 : q < 7 ? 1.0f / 18 : 1.0f / 36;
  const float along = cx[q] * flow.x + cy[q] * flow.y + cz[q] * flow.z;
  const float squared = flow.x * flow.x + flow.y * flow.y + flow.z * flow.z;
  return weight * flow.w * (1.0f + 3.0f * along + 4.5f * along * along - 1.5f * squared);
}

float4 flow_of(const float* f) {
  float4 sum = 0.0f;
#pragma unroll
  for (int q = 0; q < DIRECTIONS; ++q) sum += f[q] * (float4)(cx[q], cy[q], cz[q], 1.0f);
  return (float4)(sum.xyz / sum.w, sum.w);
}

kernel void prepare(global const float4* flow, global float* to, int4 n) {
  const int x = get_global_id(0), y = get_global_id(1), z = get_global_id(2);
  if (x >= n.x || y >= n.y) return;
  const float4 here = flow[place(0, x, y, z, n)];
  for (int q = 0; q < DIRECTIONS; ++q) to[place(q, x, y, z, n)] = equilibrium(q, here);
}

kernel void stream_and_collide(global const float* from, global float* to, int4 n, float omega) {
  const int x = get_global_id(0), y = get_global_id(1), z = get_global_id(2);
  if (x >= n.x || y >= n.y) return;
  float f[DIRECTIONS];
#pragma unroll
  for (int q = 0; q < DIRECTIONS; ++q) {
    f[q] = from[place(q, wrapped(x - cx[q], n.x), wrapped(y - cy[q], n.y), wrapped(z - cz[q], n.z), n)];
  }
  const float4 flow = flow_of(f);
#pragma unroll
  for (int q = 0; q < DIRECTIONS; ++q) {
    to[place(q, x, y, z, n)] = f[q] + omega * (equilibrium(q, flow) - f[q]);
  }
}

kernel void measure(global const float* from, global float4* flow, int4 n) {
  const int x = get_global_id(0), y = get_global_id(1), z = get_global_id(2);
  if (x >= n.x || y >= n.y) return;
  float f[DIRECTIONS];
  for (int q = 0; q < DIRECTIONS; ++q) f[q] = from[place(q, x, y, z, n)];
  flow[place(0, x, y, z, n)] = flow_of(f);
}
