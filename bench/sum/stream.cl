// Squares of uniform numbers, as a residual has.
kernel void seed(global double* values) {
  ulong mixed = (get_global_id(0) + 1) * 0x9E3779B97F4A7C15UL;
  mixed = (mixed ^ mixed >> 31) * 0xBF58476D1CE4E5B9UL;
  const double uniform = (mixed >> 11) * 0x1p-53;
  values[get_global_id(0)] = uniform * uniform;
}

// Reads every value once, and all but never writes: the speed of the memory.
kernel void stream(global const double4* values, global double* sink) {
  const double4 four = values[get_global_id(0)];
  if (four.x + four.y + four.z + four.w < 0) sink[0] = 1;
}
