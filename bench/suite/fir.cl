// An adaptive filter for each of several channels, by block least mean squares. A channel's row of
// `signal` has `taps` earlier samples before the block's own.
kernel void filter(global const float* signal, global const float* wanted,
                   global const float* weights, global float* error, int block, int taps) {
  const int t = get_global_id(0), channel = get_global_id(1);
  global const float* now = signal + (size_t)channel * (block + taps) + taps + t;
  float sum = 0;
  for (int k = 0; k < taps; ++k) sum += weights[channel * taps + k] * now[-k];
  error[(size_t)channel * block + t] = wanted[(size_t)channel * block + t] - sum;
}

// It learns from the block's first `lesson` samples.
kernel void adapt(global const float* signal, global const float* error, global float* weights,
                  int block, int taps, int lesson) {
  const int k = get_global_id(0), channel = get_global_id(1);
  global const float* delayed = signal + (size_t)channel * (block + taps) + taps - k;
  float sum = 0;
  for (int t = 0; t < lesson; ++t) sum += error[(size_t)channel * block + t] * delayed[t];
  weights[channel * taps + k] += sum / (lesson + 2 * taps);
}
