"""A scatter's marks are all written before the next launch's halos leave."""

import numpy as np
import pytest

from harness import build_text, read_datasets, run

KERNELS = """
kernel void occupy(global const int* live, global int* grid, int mark) {
  if (live[get_global_id(0)]) grid[get_global_id(0) / 2] = mark;
}
kernel void around(global const int* grid, global int* total, int n) {
  const int i = get_global_id(0);
  total[i] += grid[max(i - 1, 0)] + grid[min(i + 1, n - 1)];
}
"""
SPEC = """source "job.cl"
let n = 1 << 21
buffer int live[2 * n], grid[n], total[n]
run {
  live = 1
  for s in 1..10 { occupy(live, grid, s) over (2 * n)  around(grid, total, n) over (n) }
  store total
}
"""
WRITTEN = "kernel occupy per item (p) { reads live[p]  scatters grid[p / 2] }"


@pytest.mark.parametrize(("declaration", "ranks"), [("", 2), (WRITTEN, 4)])
def test_a_stencil_sees_the_marks_beside_each_cut(declaration, ranks):
    run(build_text(SPEC + declaration, KERNELS), ranks, "--strict").succeeded()
    assert np.all(read_datasets("job.h5")["total"] == 2 * sum(range(1, 11)))
