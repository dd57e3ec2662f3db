// A histogram of the distances between all pairs of atoms in a periodic unit cube.
#pragma OPENCL EXTENSION cl_khr_int64_base_atomics : enable

// The bins reach to half the cube's side. Each pair is counted from both ends. A group counts in
// local memory, and adds its bins to the global ones at the end.
kernel void count_pairs(global const float4* atoms, global ulong* counts, int n, int bins,
                        local uint* own) {
  const int i = get_global_id(0);
  const int lane = get_local_id(0);
  const int lanes = get_local_size(0);
  for (int bin = lane; bin < bins; bin += lanes) own[bin] = 0;
  barrier(CLK_LOCAL_MEM_FENCE);

  if (i < n) {
    const float4 self = atoms[i];
    for (int j = 0; j < n; ++j) {
      const float4 direct = fabs(atoms[j] - self);
      const float4 apart = min(direct, 1.0f - direct);
      const float place = sqrt(apart.x * apart.x + apart.y * apart.y + apart.z * apart.z) * 2 * bins;
      if (place < bins && j != i) atomic_inc(&own[(int)place]);
    }
  }

  barrier(CLK_LOCAL_MEM_FENCE);
  for (int bin = lane; bin < bins; bin += lanes) atom_add(&counts[bin], (ulong)own[bin]);
}
