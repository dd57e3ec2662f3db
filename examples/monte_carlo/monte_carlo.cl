// Prices a European call from random paths of its asset.

#define LANES 128

typedef struct {
  float spot;
  float strike;
  float drift;  // The mean of a step in the logarithm of the price,
  float spread; // and its standard deviation.
} market;

// The Philox 2x32 generator. Its bits depend only on the counter and the key.
uint2 random_bits(uint2 counter, uint key) {
  for (int pass = 0; pass < 10; ++pass) {
    const ulong product = 0xD256D193ul * counter.x;
    counter = (uint2)((uint)(product >> 32) ^ key ^ counter.y, (uint)product);
    key += 0x9E3779B9;
  }
  return counter;
}

// A standard normal number, by the Box-Muller transform.
float normal(uint2 bits) {
  const float radius = sqrt(-2.0f * log(((bits.x >> 8) + 1) * 0x1p-24f));
  return radius * cos((bits.y >> 8) * (0x1p-23f * M_PI_F));
}

// Each work-item follows one path, and each group adds up its payoffs. Each row of `payoffs` has
// paths of its own.
kernel void simulate(global double* payoffs, market m, int steps, uint row) {
  local float sums[LANES];
  const uint path = get_global_id(0);
  const int lane = get_local_id(0);

  float growth = 0.0f;
  for (int step = 0; step < steps; ++step) {
    growth += m.drift + m.spread * normal(random_bits((uint2)(path, step), row));
  }
  sums[lane] = fmax(m.spot * exp(growth) - m.strike, 0.0f);
  for (int reach = LANES / 2; reach > 0; reach /= 2) {
    barrier(CLK_LOCAL_MEM_FENCE);
    if (lane < reach) sums[lane] += sums[lane + reach];
  }
  if (lane == 0) payoffs[row * get_num_groups(0) + get_group_id(0)] = sums[0];
}
