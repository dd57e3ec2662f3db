// Metropolis updates of one colour of a chequerboard of spins.
uint mixed(uint bits) {
  bits = (bits ^ bits >> 15) * 0x2C1B3C6Du;
  bits = (bits ^ bits >> 12) * 0x297A2D39u;
  return bits ^ bits >> 15;
}

kernel void flip(global const char* before, global char* after, int n, int sweep) {
  const int x = get_global_id(0), y = get_global_id(1), at = y * n + x, edge = n - 1;
  const int down = before[y * n + ((x + 1) & edge)] + before[y * n + ((x - 1) & edge)] +
                   before[((y + 1) & edge) * n + x] + before[((y - 1) & edge) * n + x];
  const float cost = 2 * (1 - 2 * before[at]) * (4 - 2 * down);
  const float chance = (mixed(mixed(at) + sweep) >> 8) * 0x1p-24f;
  after[at] = before[at] ^ (((x + y + sweep) & 1) != 0 && chance < exp(-0.4f * cost));
}
