// The cosine transform of each block of 8 by 8 pixels, rounded as a JPEG coder would.
kernel void transform(global const float* image, global short* coded, int n) {
  local float basis[8][8], block[8][8], rows[8][8];
  const int u = get_local_id(0), v = get_local_id(1), at = get_global_id(1) * n + get_global_id(0);
  basis[v][u] = (v == 0 ? 0.35355339f : 0.5f) * cospi((2 * u + 1) * v / 16.0f);
  block[v][u] = 255 * image[at] - 128;
  barrier(CLK_LOCAL_MEM_FENCE);
  float sum = 0;
  for (int k = 0; k < 8; ++k) sum += block[v][k] * basis[u][k];
  rows[v][u] = sum;
  barrier(CLK_LOCAL_MEM_FENCE);
  sum = 0;
  for (int k = 0; k < 8; ++k) sum += rows[k][u] * basis[v][k];
  coded[at] = (short)rint(sum / (4 + 2 * (u + v)));
}
