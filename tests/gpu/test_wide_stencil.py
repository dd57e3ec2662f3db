"""A kernel with `int` indices on more cells than an `int` can count."""

import numpy as np

from harness import assert_same_bits, build_text, read_datasets
from tests.gpu.on_gpu import SINGLE, Way, ways

N = 55_000
KERNELS = """
kernel void fill(global uchar* a, int n) {
  const int x = get_global_id(0), y = get_global_id(1);
  a[y * n + x] = (7 * x + 13 * y) % 41;
}
kernel void smooth(global const uchar* a, global uchar* b, int n) {
  const int x = get_global_id(0), y = get_global_id(1), at = y * n + x;
  b[at] = a[at] + (y > 0 ? a[at - n] : 0) + (y < n - 1 ? a[at + n] : 0) + (x > 0 ? a[at - 1] : 0);
}"""
SPEC = f"""source "job.cl"  let n = {N}  buffer uchar a[n, n], b[n, n]
run {{
  fill(a, n) over (n, n)
  smooth(a, b, n) over (n, n)
  store b[*, 12345] as "column"
  store b[n - 2, *] as "row"
}}"""


def smoothed(x, y):
    def cell(x, y):
        return np.where((x >= 0) & (y >= 0) & (y < N), (7 * x + 13 * y) % 41, 0)

    return np.uint8(cell(x, y) + cell(x, y - 1) + cell(x, y + 1) + cell(x - 1, y))


@ways(SINGLE, Way(3, "peer"))
def test_a_stencil_on_three_billion_cells(way):
    way.run(build_text(SPEC, KERNELS), "--strict")

    found = read_datasets("job.h5")
    assert_same_bits(found["column"], smoothed(12345, np.arange(N)))
    assert_same_bits(found["row"], smoothed(np.arange(N), N - 2))
