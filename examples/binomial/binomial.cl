// Prices European calls on a Cox-Ross-Rubinstein tree. An option is (spot, strike, years,
// volatility). A work-group folds one tree from its leaves to its root, in local memory.
kernel void fold_tree(global const float4* options, global float* prices, int steps, float rate,
                      local float* later, local float* earlier) {
  const int lane = get_local_id(0);
  const int lanes = get_local_size(0);
  const float4 option = options[get_group_id(0)];
  const float dt = option.z / steps;
  const float jump = option.w * sqrt(dt);
  const float up = (expm1(rate * dt) - expm1(-jump)) / (expm1(jump) - expm1(-jump));

  for (int node = lane; node <= steps; node += lanes) {
    // The floor keeps far branches out of subnormal numbers, which are slow on a CPU.
    later[node] = fmax(option.x * exp(jump * (2 * node - steps)) - option.y, 1e-20f);
  }
  for (int nodes = steps; nodes > 0; --nodes) {
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int node = lane; node < nodes; node += lanes) {
      earlier[node] = later[node] + up * (later[node + 1] - later[node]);
    }
    local float* spare = later;
    later = earlier;
    earlier = spare;
  }
  if (lane == 0) prices[get_group_id(0)] = later[0] * exp(-rate * option.z);
}
