// A particle is its place and its speed, in the plane.
kernel void scatter(global float4* particles) {
  const int i = get_global_id(0);
  particles[i] = (float4)(i % 251 / 251.0f - 0.5f, i % 241 / 241.0f - 0.5f, i % 7 / 14.0f, 0.1f);
}

// In a well that stiffens with the distance.
kernel void advance(global float4* particles, int substeps) {
  float4 p = particles[get_global_id(0)];
  for (int s = 0; s < substeps; ++s) {
    const float pull = 0.001f * (1.0f + p.x * p.x + p.y * p.y);
    p.z -= pull * p.x;
    p.w -= pull * p.y;
    p.x += 0.001f * p.z;
    p.y += 0.001f * p.w;
  }
  particles[get_global_id(0)] = p;
}

// How many of an even `sample` of the particles lie near each.
kernel void crowding(global const float4* particles, global int* near, int sample) {
  const int i = get_global_id(0), n = get_global_size(0);
  const float4 own = particles[i];
  int count = 0;
  for (int j = 0; j < sample; ++j) {
    const float4 other = particles[j * (n / sample)];
    const float x = other.x - own.x, y = other.y - own.y;
    count += x * x + y * y < 0.01f;
  }
  near[i] = count;
}
