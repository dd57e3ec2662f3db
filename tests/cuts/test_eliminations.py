"""An elimination's rows are dealt out in blocks, and ranks let go of pivots that they have used."""

import json
from pathlib import Path

import pytest

from harness import dcl
from tests.cuts.cutting import RANKS, hosted, most_shares

# It works on integers, so that NumPy gives the very same values.
KERNELS = """
kernel void eliminate(global uint* a, int n, int k) {
  const int column = FIRST + get_global_id(COLUMNS), row = FIRST + get_global_id(1 - COLUMNS);
  if (row > k && column > k && row < n && column < n)
    a[row * n + column] -= a[row * n + k] * a[k * n + column] + SEEN;
}"""
HOST = """
a = random.integers(2**32, size=(n, n), dtype=u32)
held, eliminate = buffer_of(a), program.eliminate
for k in list(range(n - 1)) * times:
    sizes = [-((eval(first) - n) // side) * side for side in (32, 8)]
    eliminate(queue, sizes, (32, 8), held, i32(n), i32(k))
    a[k + 1 :, k + 1 :] -= np.outer(a[k + 1 :, k], a[k, k + 1 :])
check(read(held).view(u32), a.ravel())"""


def eliminated(n, columns=0, seen="0", times=1, first="k + 1"):
    kernels = f"#define COLUMNS {columns}\n#define SEEN {seen}\n{KERNELS}"
    host = f"n, times, first = {n}, {times}, {first!r}{HOST}"
    return hosted(f"#define FIRST {first}\n{kernels}", host).succeeded().report


@pytest.mark.parametrize("first", ["k + 1", "k", "0"])
def test_only_pivot_rows_travel_and_a_rank_holds_its_share(first):
    n = 1200
    report = eliminated(n, first=first)

    assert report["bytes_sent"] <= 1.05 * (RANKS - 1) * 4 * n * n / 2
    assert most_shares(report, 4 * n * n) < 1.4


@pytest.mark.parametrize("columns, seen", [(0, "(get_local_id(1) > 8)"), (1, "0")])
def test_groups_that_straddle_blocks_give_the_same_values_each_time(columns, seen):
    report = eliminated(403, columns, seen, times=2)

    assert all(rank["busy_seconds"] > 0 for rank in report["per_rank"])


def planned(run):
    Path("k.cl").write_text(
        """kernel void below(global float* a, int n, int k) {
          const long row = k + 16 + get_global_id(1), column = k + get_global_id(0);
          for (int i = 0; i < 16; ++i) a[row * n + column] -= a[(k + i) * n + column];
        }
        kernel void smooth(global const float* a, global float* b, int n) {
          const long at = (get_global_id(1) + 1) * n + get_global_id(0);
          b[at] = a[at - n] + a[at + n];
        }"""
    )
    Path("job.dcl").write_text(
        f'source "k.cl"  param int n = 8192  buffer float a[n, n], b[n, n]  run {{ a = 1 {run} }}'
    )
    return json.loads(dcl("plan", "job.dcl", "-n", 4, "--fixed-plan", "--json").succeeded().stdout)


def test_a_forecast_sheds_pivot_rows_too():
    plan = planned("for k in 0..<n - 16 by 16 { below(a, n, k) over (n - k, n - k - 16) }")

    assert most_shares(plan, 4 * 8192**2) < 1.6
    assert plan["bytes_sent"] <= 1.01 * 3 * 4 * 8192**2 / 2


def test_a_loop_that_never_shrinks_goes_back_to_slabs():
    loop = """for step in 0..<{} {{
      below(a, n, 0) over (n, n - 16)  smooth(a, b, n) over (n, n - 2) }}"""
    few, many = (planned(loop.format(steps))["bytes_sent"] for steps in [100, 200])

    rows_in_a_step = (many - few) / 100 / (4 * 8192)
    assert rows_in_a_step < 40
