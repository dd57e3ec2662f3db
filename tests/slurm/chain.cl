// Each cell takes in its left neighbour, then goes through many rounds of a linear congruence.
kernel void stir(global const uint* src, global uint* dst, int n, int rounds, uint salt) {
  const int i = get_global_id(0);
  uint value = src[i] + (i > 0 ? 3 * src[i - 1] : salt);
  for (int round = 0; round < rounds; ++round) value = value * 1664525u + 1013904223u;
  dst[i] = value;
}
