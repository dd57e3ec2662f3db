// Perona and Malik's diffusion, which smooths an image and keeps its edges.
kernel void conductance(global const float* image, global float* conducts, int n) {
  const int x = get_global_id(0), y = get_global_id(1);
  const float across = image[y * n + min(x + 1, n - 1)] - image[y * n + max(x - 1, 0)];
  const float down = image[min(y + 1, n - 1) * n + x] - image[max(y - 1, 0) * n + x];
  conducts[y * n + x] = exp(-(across * across + down * down) / 0.3f);
}

kernel void smooth(global const float* image, global const float* conducts, global float* next, int n) {
  const int x = get_global_id(0), y = get_global_id(1), at = y * n + x;
  const int around[4] = {y * n + min(x + 1, n - 1), y * n + max(x - 1, 0),
                         min(y + 1, n - 1) * n + x, max(y - 1, 0) * n + x};
  float flow = 0;
  for (int k = 0; k < 4; ++k) {
    flow += (conducts[at] + conducts[around[k]]) * (image[around[k]] - image[at]);
  }
  next[at] = image[at] + 0.02f * flow;
}
