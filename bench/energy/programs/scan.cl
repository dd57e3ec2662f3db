// Running totals within blocks, by Hillis and Steele's doubling.
kernel void scan_blocks(global const float* values, global uint* totals) {
  local uint sums[2][256];
  const int lane = get_local_id(0);
  int side = 0;
  sums[0][lane] = (uint)(1000 * values[get_global_id(0)]);
  for (int reach = 1; reach < 256; reach *= 2, side ^= 1) {
    barrier(CLK_LOCAL_MEM_FENCE);
    sums[side ^ 1][lane] = sums[side][lane] + (lane >= reach ? sums[side][lane - reach] : 0);
  }
  totals[get_global_id(0)] = sums[side][lane];
}
