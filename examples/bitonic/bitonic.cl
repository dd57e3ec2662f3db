// Bitonic sort. A stage merges runs of `size` keys, which rise and fall by turns, in passes that
// compare keys `stride` apart. A work-item orders one pair.

#define BLOCK 512

// Keys that look random: the index through a few rounds of mixing.
kernel void generate(global uint* keys, uint seed) {
  uint key = get_global_id(0) + seed;
  for (int pass = 0; pass < 3; ++pass) key = (key ^ key >> 15) * 0x9E3779B1;
  keys[get_global_id(0)] = key;
}

// The pair's number, with a zero put in at the stride's bit.
uint lower_of(uint pair, uint stride) { return 2 * pair - (pair & (stride - 1)); }

kernel void far_pass(global uint* keys, uint size, uint stride) {
  const uint low = lower_of(get_global_id(0), stride);
  const uint a = keys[low], b = keys[low + stride];
  const bool rises = (low & size) == 0;
  keys[low] = rises ? min(a, b) : max(a, b);
  keys[low + stride] = rises ? max(a, b) : min(a, b);
}

// The passes of one stage that stay within a block, in local memory.
kernel void near_passes(global uint* keys, uint size) {
  local uint block[BLOCK];
  const uint lane = get_local_id(0);
  const uint first = get_group_id(0) * BLOCK;
  block[lane] = keys[first + lane];
  block[lane + BLOCK / 2] = keys[first + lane + BLOCK / 2];
  barrier(CLK_LOCAL_MEM_FENCE);
  for (uint stride = min(size, (uint)BLOCK) / 2; stride > 0; stride /= 2) {
    const uint low = lower_of(lane, stride);
    const uint a = block[low], b = block[low + stride];
    const bool rises = ((first + low) & size) == 0;
    block[low] = rises ? min(a, b) : max(a, b);
    block[low + stride] = rises ? max(a, b) : min(a, b);
    barrier(CLK_LOCAL_MEM_FENCE);
  }
  keys[first + lane] = block[lane];
  keys[first + lane + BLOCK / 2] = block[lane + BLOCK / 2];
}
