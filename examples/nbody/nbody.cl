// Gravity between all pairs, with G = 1. A position's w is the body's mass.

typedef struct {
  int count;
  float dt;
  float softening;
} settings;

float3 pull(float3 on, float4 by, float softening) {
  const float3 apart = by.xyz - on;
  const float inverse = rsqrt(dot(apart, apart) + softening * softening);
  return apart * (by.w * inverse * inverse * inverse);
}

// One kick and one drift. A group reads the bodies together, a block at a time.
kernel void advance(global const float4* position, global float4* next, global float4* velocity,
                    settings s, local float4* block) {
  const int i = get_global_id(0);
  const int lane = get_local_id(0);
  const int width = get_local_size(0);
  const float4 self = i < s.count ? position[i] : (float4)(0.0f);

  float3 acceleration = (float3)(0.0f);
  for (int first = 0; first < s.count; first += width) {
    block[lane] = first + lane < s.count ? position[first + lane] : (float4)(0.0f);
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int j = 0; j < width; ++j) acceleration += pull(self.xyz, block[j], s.softening);
    barrier(CLK_LOCAL_MEM_FENCE);
  }

  if (i < s.count) {
    const float3 moving = velocity[i].xyz + s.dt * acceleration;
    velocity[i] = (float4)(moving, 0.0f);
    next[i] = (float4)(self.xyz + s.dt * moving, self.w);
  }
}
