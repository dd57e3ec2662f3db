# The LU factors of a dense covariance matrix, a tile at a time.
source "lu.cl"

param int n = 1024
param float noise = 0.5
param int keep = n

let tile = 16
require n % tile == 0, "n is {n}, and must be a multiple of {tile}"

buffer float2 points[n]
buffer float a[n, n]

kernel assemble per item (column, row) {
  reads      points[row], points[column]
  overwrites a[row, column]
}

kernel factor_pivot per item (x, y) {
  writes a[k + y, k + x]
}

kernel solve_row per item (x, y) {
  reads  a[k..<k + tile, k..<k + tile]
  writes a[k + y, k + tile + x]
}

kernel solve_column per item (x, y) {
  reads  a[k..<k + tile, k..<k + tile]
  writes a[k + tile + y, k + x]
}

kernel update per item (x, y) {
  reads  a[k + tile + y, k..<k + tile], a[k..<k + tile, k + tile + x]
  writes a[k + tile + y, k + tile + x]
}

run {
  load points
  assemble(points, a, n, noise) over (n, n) local (tile, tile)
  for k in 0..<n by tile {
    let rest = n - k - tile
    factor_pivot(a, n, k) over (tile, tile) local (tile, tile)
    solve_row(a, n, k) over (rest, tile) local (tile, tile)
    solve_column(a, n, k) over (tile, rest) local (tile, tile)
    update(a, n, k) over (rest, rest) local (tile, tile)
  }
  store a[0..<keep, *] as "factors"
}
