// Diffusion, with a reaction that takes `stiffness` substeps within `radius` of a point, and
// `substeps` elsewhere.
kernel void react(global const float* src, global float* dst, int n, float2 centre, float radius,
                  int stiffness, int substeps) {
  const int x = get_global_id(0), y = get_global_id(1), at = y * n + x;
  float u = 0.25f * (src[at - (x > 0)] + src[at + (x < n - 1)] + src[at - (y > 0) * n] +
                     src[at + (y < n - 1) * n]);
  const float dx = x - centre.x, dy = y - centre.y;
  const int steps = dx * dx + dy * dy < radius * radius ? stiffness : substeps;
  for (int s = 0; s < steps; ++s) u += 0.001f * (1.0f - u * u);
  dst[at] = u;
}
