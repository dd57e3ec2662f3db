// Lennard-Jones atoms that vibrate about a periodic cubic lattice. An atom's place is its offset
// from its site.
kernel void forces(global const float4* offsets, global float4* force, int n) {
  const int x = get_global_id(0), y = get_global_id(1), z = get_global_id(2);
  const float4 own = offsets[(z * n + y) * n + x];
  float4 sum = 0;
  for (int k = 0; k < 27; ++k) {
    if (k == 13) continue;
    const int dx = k % 3 - 1, dy = k / 3 % 3 - 1, dz = k / 9 - 1;
    const int other = (((z + dz) & (n - 1)) * n + ((y + dy) & (n - 1))) * n + ((x + dx) & (n - 1));
    const float3 apart = 1.1f * (float3)(dx, dy, dz) + 0.05f * (offsets[other].xyz - own.xyz);
    const float inverse = 1 / dot(apart, apart), sixth = inverse * inverse * inverse;
    sum.xyz -= apart * (24 * inverse * sixth * (2 * sixth - 1));
  }
  force[(z * n + y) * n + x] = sum;
}

kernel void integrate(global float4* offsets, global float4* velocity, global const float4* force) {
  const int i = get_global_id(0);
  velocity[i] += 1e-4f * force[i];
  offsets[i] += 1e-4f * velocity[i];
}
