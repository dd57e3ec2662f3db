# k-means clustering. The new centres come from partial sums, with no loop on the host.
source "kmeans.cl"

param int n = 200000
param int k = 32
param int rounds = 20

let chunk_size = 1024
let chunks = ceil_div(n, chunk_size)

buffer float4 points[n], centres[k], sums[chunks, k]
buffer int labels[n], counts[chunks, k]

kernel assign per item (i) {
  reads      points[i], centres[*]
  overwrites labels[i]
}

kernel tally per item (c, chunk) {
  let first = chunk * chunk_size
  reads      points[first..<first + chunk_size], labels[first..<first + chunk_size]
  overwrites sums[chunk, c], counts[chunk, c]
}

kernel recentre per group (c) {
  reads  sums[*, c], counts[*, c]
  writes centres[c]
}

run {
  load points
  load centres
  for round in 0..<rounds {
    assign(points, centres, labels, n, k) over (chunks * chunk_size) local (128)
    tally(points, labels, sums, counts, n, k, chunk_size) over (round_up(k, 32), chunks) local (32, 1)
    recentre(sums, counts, centres, k, chunks) groups (k) local (64)
  }
  store centres
  store labels
}
