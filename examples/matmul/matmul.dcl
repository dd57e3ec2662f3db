# The matrix product c = a b, in tiles that pass through local memory.
param int tile = 16
source "matmul.cl" options "-DTILE={tile}"

param int m = 768
param int k = 512
param int n = 1024

buffer float a[m, k], b[k, n], c[m, n]

kernel multiply per group (bx, by) {
  let row = by * tile
  let column = bx * tile
  reads      a[row..<row + tile, *], b[*, column..<column + tile]
  overwrites c[row..<row + tile, column..<column + tile]
}

run {
  load a
  load b
  multiply(a, b, c, m, k, n) groups (ceil_div(n, tile), ceil_div(m, tile)) local (tile, tile)
  store c
}
