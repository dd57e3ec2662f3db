# A bitonic sort of 2^bits keys.
source "bitonic.cl"

param int bits = 20
param uint seed = 1
param long keep = 1 << bits

require bits >= 9 && bits <= 31, "bits is {bits}, and must be from 9 to 31"

let n = 1 << bits
let block = 512

buffer uint keys[n]

kernel generate per item (i) {
  overwrites keys[i]
}

kernel far_pass per item (pair) {
  let low = 2 * pair - pair % stride
  writes keys[low], keys[low + stride]
}

kernel near_passes per group (g) {
  writes keys[g * block..<(g + 1) * block]
}

run {
  generate(keys, seed) over (n) local (256)
  for stage in 1..bits {
    for pass in stage - 1..9 by -1 {
      far_pass(keys, 1 << stage, 1 << pass) over (n / 2) local (256)
    }
    near_passes(keys, 1 << stage) over (n / 2) local (block / 2)
  }
  store keys[0..<keep] as "sorted"
}
