# One large buffer that changes in every pass, and whose values have a closed form.
source "cells.cl"

param int mib = 256
param int passes = 3

let row = 1 << 18
buffer uint cells[mib, row]

kernel seed per item (x, y) { overwrites cells[y, x] }
kernel advance per item (x, y) { writes cells[y, x] }
kernel mark_wrong per item (x, y) { writes cells[y, x] }

run {
  seed(cells) over (row, mib)
  var uint corner = 0
  for pass in 0..<passes {
    advance(cells) over (row, mib)
    # Waits for the kernel, so that a pause holds no work that the job had queued.
    corner = cells[0, 0]
  }
  mark_wrong(cells, passes) over (row, mib)
  var long wrong = sum(cells)
  store wrong
}
