# The keys that have given SHA-1 digests. The search ends when all are found.
source "hash_search.cl"

param int count = 6
param int batch = 1 << 19
param int batches = 20

require batch % 128 == 0, "batch is {batch}, and must be a multiple of 128"

buffer uint digests[count, 5]
buffer long keys[count]

kernel try_keys per item (i) {
  reads    digests[*, *]
  scatters keys[*]
}

run {
  load digests
  keys = -1
  var long tried = 0
  while tried < batch * batches && min(keys) < 0 {
    try_keys(digests, keys, count, tried) over (batch) local (128)
    tried += batch
  }
  store keys
  store tried
}
