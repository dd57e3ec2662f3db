// The acoustic wave equation: second order in time, fourth order in space.

// The second derivative along one axis, at index `at` of `extent`. Outside the box, p is zero.
float curvature(global const float* p, long stride, int at, int extent) {
  const float near = (at >= 1 ? p[-stride] : 0.0f) + (at + 1 < extent ? p[stride] : 0.0f);
  const float far = (at >= 2 ? p[-2 * stride] : 0.0f) + (at + 2 < extent ? p[2 * stride] : 0.0f);
  return (16.0f * near - far - 30.0f * p[0]) * (1.0f / 12.0f);
}

// `other` holds the pressure one step ago, and receives the pressure one step ahead.
kernel void propagate(global const float* now, global float* other, global const float* courant,
                      int nx, int ny, int nz) {
  const int x = get_global_id(0);
  const int y = get_global_id(1);
  const int z = get_global_id(2);
  if (x >= nx || y >= ny) return;

  const long i = ((long)z * ny + y) * nx + x;
  const float laplacian = curvature(now + i, 1, x, nx) + curvature(now + i, nx, y, ny) +
                          curvature(now + i, (long)nx * ny, z, nz);
  other[i] = 2.0f * now[i] - other[i] + courant[i] * courant[i] * laplacian;
}
