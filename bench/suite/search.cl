uint mixed(uint x) {
  x = (x ^ x >> 16) * 0x7feb352du;
  x = (x ^ x >> 15) * 0x846ca68bu;
  return x ^ x >> 16;
}

kernel void make_keys(global uint* keys) { keys[get_global_id(0)] = mixed(get_global_id(0)); }

// For each key, how near it comes to any query. The first `popular` keys are asked for `skew` times
// as much.
kernel void match(global const uint* keys, global uint* nearest, uint first, int queries,
                  int popular, int skew) {
  const int i = get_global_id(0);
  const int asked = i < popular ? queries * skew : queries;
  uint least = nearest[i] ^ UINT_MAX;
  for (int q = 0; q < asked; ++q) least = min(least, keys[i] ^ (first + q) * 0x9e3779b9u);
  nearest[i] = least ^ UINT_MAX;
}
