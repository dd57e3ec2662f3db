// Semi-Lagrangian advection, in which the data decides which cells are read. The wind is under one
// cell a step. With BOUNDED the kernel says so too, and its clause can be proved.

int cell_at(float position, int own, int n) {
  const int cell = (int)floor(position);
  return clamp(BOUNDED ? clamp(cell, own - 1, own) : cell, 0, n - 2);
}

float sample(global const float* field, float2 at, int x, int y, int n) {
  const int i = cell_at(at.x, x, n), j = cell_at(at.y, y, n);
  const float low = mix(field[j * n + i], field[j * n + i + 1], at.x - i);
  const float high = mix(field[(j + 1) * n + i], field[(j + 1) * n + i + 1], at.x - i);
  return mix(low, high, at.y - j);
}

// REACTIONS stands for the chemistry that real codes do in each cell.
kernel void advect(global const float* from, global const float2* wind, global float* to, int n) {
  const int x = get_global_id(0), y = get_global_id(1);
  const float2 at = clamp((float2)(x, y) - wind[y * n + x], 0.0f, n - 1.0f);
  float value = sample(from, at, x, y, n);
  for (int r = 0; r < REACTIONS; ++r) value += 0.001f * value * (1 - value) / (1 + value * value);
  to[y * n + x] = value;
}

kernel void seed(global float* field, global float2* wind, int n) {
  const int x = get_global_id(0), y = get_global_id(1);
  field[y * n + x] = (x ^ y) % 97 / 97.0f;
  wind[y * n + x] = 0.9f * (float2)(y - n / 2, n / 2 - x) / n;
}
