# A histogram of the distances between atoms, counted with atomics.
source "histogram.cl"

param int n = 8000
param int bins = 256

require n < 1 << 25, "with {n} atoms, a group's 32-bit bins could overflow"

buffer float4 atoms[n]
buffer ulong counts[bins]

kernel count_pairs per item (i) {
  reads      atoms[*]
  reduces(+) counts[*]
}

run {
  load atoms
  count_pairs(atoms, counts, n, bins, local(bins)) over (round_up(n, 128)) local (128)
  store counts
}
