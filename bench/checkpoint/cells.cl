// After p passes, the cell at index i holds (p + 1) * noise(i).
uint noise(size_t index) { return (uint)((index + 1) * 0x9E3779B97F4A7C15UL >> 32); }

size_t own_index(void) { return get_global_id(1) * get_global_size(0) + get_global_id(0); }

kernel void seed(global uint* cells) { cells[own_index()] = noise(own_index()); }

kernel void advance(global uint* cells) { cells[own_index()] += noise(own_index()); }

kernel void mark_wrong(global uint* cells, uint passes) {
  cells[own_index()] = cells[own_index()] != (passes + 1) * noise(own_index());
}
