// Noise between 1 and 2: no cell is zero or subnormal, which some devices treat differently.
kernel void seed(global float* plate, int n) {
  const uint x = get_global_id(0);
  const uint y = get_global_id(1);
  const uint mixed = (x * 2654435761u + 1u) * (y * 2246822519u + 3u);
  plate[(size_t)y * n + x] = as_float(0x3f800000u | mixed >> 9);
}
