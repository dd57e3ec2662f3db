"""An OpenCL kernel with `int` indices works on buffers of more than 2^31 elements."""

from pathlib import Path

import numpy as np
import pytest

from harness import dcl, read_datasets
from tests.cuts.cutting import hosted

N = 66000
ROWS = 96
KERNELS = """
typedef int index_t;
int cell(int y, int x, const int n);
int cell(int y, int x, const int n) { return y * n + x; }

kernel void fill(global uchar* a, int n) {
  int x = get_global_id(0), y = (int)get_global_id(1), spare;
  int hash = 77;
  const index_t at = y * n + x;
  if (at >= n * n) return;
  hash = (hash + y) * 1103515245 + x * 12345;
  a[at] = (hash >> 16) % 7 + at * 1103515245 / 65536 % 5 + 10;
}
kernel void smooth(global const uchar* a, global uchar* b, int n) {
  const int x = get_global_id(0), y = get_global_id(1);
  const uint back = -1;
  int at = cell(y, x, n), left = x + back, sum = 0;
  for (int i = at - n; i <= min(at + n, n * n - n + x); i += n) sum += a[i];
  global uchar* row = b + y * n;
  row[x] = sum + (left >= 0 ? a[cell(y, left, n)] : 0);
}"""


def remainder(a, b):
    return np.fmod(a, b).astype(np.int32)


def filled():
    """The last rows of `a`, and the one before them."""
    y, x = np.mgrid[N - ROWS - 1 : N, :N].astype(np.int32)
    hashed = (77 + y) * np.int32(1103515245) + x * 12345
    product = (y * np.int32(N) + x) * np.int32(1103515245)
    return remainder(hashed >> 16, 7) + remainder(np.trunc(product / 65536), 5) + 10


@pytest.mark.parametrize("ranks", [3, 2])
def test_a_stencil_past_four_billion_cells(ranks):
    Path("k.cl").write_text(KERNELS)
    Path("job.dcl").write_text(
        f"""source "k.cl"  param int n = 200  buffer uchar a[n, n], b[n, n]
        run {{
          fill(a, n) over (n, {ROWS + 1}) offset (0, n - {ROWS + 1})
          smooth(a, b, n) over (n, {ROWS}) offset (0, n - {ROWS})
          store b[n - {ROWS} ..< n, *] }}"""
    )
    options = ["--set", f"n={N}", "--strict", "--output", "job.h5"]
    dcl("run", "job.dcl", "-n", ranks, *options).succeeded()
    a = np.pad(filled(), [(0, 1), (1, 0)])
    expected = a[:-2, 1:] + a[1:-1, 1:] + a[2:, 1:] + a[1:-1, :-1]
    np.testing.assert_array_equal(read_datasets("job.h5")["b"], expected)


IDIOMS = {
    "i >= 0 && i < n * n": "1",
    "inside(i - 1, n * n)": "1",
    "column(i, n)": "x",
    "({ int row = i; row /= n; row; })": "y",
    "(i >> 8) / 256": "(y * n + x) >> 16",
    "({ int end = (y + 1) * n; end - i; })": "n - x",
    "({ int h = x * 1103515245 + 12345; h = h % 251; table[h < 0 ? h + 251 : h]; })": (
        "np.fmod(i32(x) * i32(1103515245) + i32(12345), 251) % 251"
    ),
    "x * 1103515245 < x": "i32(x) * i32(1103515245) < x",
    "({ int h = x; for (int k = 0; k < 5; ++k) h = h * 131 + y; h % 7; })": (
        "np.fmod((x * 131**5 + y * (131**5 - 1) // 130).astype(i32), 7)"
    ),
    "({ int h = x + (x << 20); h % 7; })": "np.fmod((x + (x << 20)).astype(i32), 7)",
}


def test_what_is_computed_from_a_wide_index_is_exact_and_hashes_still_wrap_round():
    kernels = """bool inside(int i, int total) { return i >= 0 && i < total; }
    int column(int i, int n) { return i % n; }"""
    host = """
n = 50000
a, table = cl.Buffer(context, 0, n * n), buffer_of(np.arange(256, dtype="u1"))
got, (y, x) = np.zeros((6, n), "u1"), np.mgrid[n - 6 : n, :n]
"""
    for number, (value, expected) in enumerate(IDIOMS.items()):
        kernels += f"""
        kernel void k{number}(global uchar* a, global const uchar* table, int n) {{
          const int x = get_global_id(0), y = get_global_id(1), i = y * n + x;
          a[i] = {value}; }}"""
        host += f"""
program.k{number}(queue, (n, 6), None, a, table, i32(n), global_offset=(0, n - 6))
cl.enqueue_copy(queue, got, a, device_offset=(n - 6) * n)
check(got, np.asarray({expected}).astype("u1"), {value!r})"""
    hosted(kernels, host).succeeded()


def test_a_host_program_launches_one_kernel_on_a_small_buffer_and_on_a_huge_one():
    kernels = """kernel void mark(global uchar* a, int width) {
      const int id = get_global_id(0), row = id / width;
      a[row * width + width - 1 - id % width] = row + id; }"""
    host = """
    mark = program.mark
    for size in (12000, 2_200_000_000):
        a, first, got = cl.Buffer(context, 0, size), size - 6000, np.zeros(6000, "u1")
        mark(queue, (6000,), None, a, i32(100), global_offset=(first,))
        cl.enqueue_copy(queue, got, a, device_offset=first)
        ids = np.arange(first, size).reshape(-1, 100)[:, ::-1].ravel()
        check(got, (ids // 100 + ids) % 256)"""
    hosted(kernels, host, "--strict").succeeded()
