// One explicit step of the heat equation on an n by n plate whose edges keep their temperature.
kernel void diffuse(global const float* src, global float* dst, int n, float alpha) {
  const int x = get_global_id(0);
  const int y = get_global_id(1);
  const size_t i = (size_t)y * n + x;
  const float here = src[i];
  if (x == 0 || y == 0 || x == n - 1 || y == n - 1) {
    dst[i] = here;
  } else {
    dst[i] = here + alpha * (src[i - 1] + src[i + 1] + src[i - n] + src[i + n] - 4.0f * here);
  }
}
