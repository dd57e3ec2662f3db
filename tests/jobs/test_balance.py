"""Cuts that follow measured times, and the counters. Nothing here asks how long anything takes."""

import json
from pathlib import Path

import numpy as np
import pytest

from harness import build_text, dcl, read_datasets, run
from modes import ALWAYS_BALANCED, COPIED, CPU, THREADED, TWO_DEVICES

KERNELS = """
kernel void grind(global uint* a, global uint* total, int n, int heavy, int rounds) {
  const int x = get_global_id(0), y = get_global_id(1);
  uint value = a[y * n + x] + x + y;
  if (y < heavy && x < n / 2) {
    for (int r = 0; r < rounds; ++r) value = value * 1664525 + 1013904223 ^ value >> 7;
  }
  a[y * n + x] = value;
  if (x == 0) atomic_add(total, value);
}
"""
SPEC = """source "job.cl"
let n = 256
param int steps = 1
param int rounds = 100
buffer uint a[n, n], total[1]
kernel grind per item (x, y) { writes a[y, x]  reduces(+) total[0] }
run {
  for step in 0..<steps { grind(a, total, n, n / 4, rounds) over (n, n) }
  store a; store total
}
"""
AUTO = {"DCL_BALANCE": "auto"}
pytestmark = pytest.mark.xdist_group("grind")


def grind(ranks, steps, rounds, *options, env=None):
    settings = ("--set", f"steps={steps}", "--set", f"rounds={rounds}")
    report = run(build_text(SPEC, KERNELS), ranks, *settings, *CPU, *options, env=env).succeeded()
    a = np.zeros((256, 256), np.uint32)
    total = np.zeros(1, np.uint32)
    for _ in range(steps):
        a += np.add.outer(*[np.arange(256, dtype=np.uint32)] * 2)
        heavy = a[:64, :128].copy()
        for _ in range(rounds):
            heavy = heavy * np.uint32(1664525) + np.uint32(1013904223) ^ heavy >> 7
        a[:64, :128] = heavy
        total += a[:, 0].sum(dtype=np.uint32)
    found = read_datasets("job.h5")
    assert np.array_equal(found["a"], a)
    assert np.array_equal(found["total"], total)
    (ground,) = [kernel for kernel in report.report["kernels"] if kernel["name"] == "grind"]
    assert ground["items"] == steps * 256 * 256
    return report.report


def groups_of(report):
    return [rank["throughput"][0]["groups"] for rank in report["per_rank"]]


@pytest.mark.parametrize(("ranks", "mode"), [(2, {}), (3, COPIED), (2, TWO_DEVICES)])
def test_each_group_runs_once_however_a_launch_is_dealt(ranks, mode):
    # On busy cores, a run's launches may all end before one is dealt anew.
    runs = (grind(ranks, 12, 3000, env=mode | ALWAYS_BALANCED)["balance"] for _ in range(5))

    assert any(balance["moves"] > 0 and balance["redeals"] > 0 for balance in runs)


def test_a_rank_that_has_all_the_work_of_one_launch_is_relieved_of_some():
    report = grind(2, 1, 60000, env=AUTO | {"DCL_VECTOR_WIDTH": "1"})

    assert report["balance"]["redeals"] > 0
    assert groups_of(report)[0] < groups_of(report)[1]


def test_a_fixed_plan_keeps_equal_parts():
    report = grind(2, 4, 3000, "--fixed-plan", env=ALWAYS_BALANCED)

    assert report["balance"] is None
    assert groups_of(report) == [4 * 128 * 256] * 2


@pytest.mark.parametrize(("ranks", "mode", "units"), [(2, {}, 1), (1, THREADED, 2)])
def test_the_map_shows_where_the_work_is(ranks, mode, units):
    options = ("--counters", "--trace", "trace.json")
    report = grind(ranks, 2, 20000, *options, env=mode | {"DCL_VECTOR_WIDTH": "1"})
    (drawn,) = report["maps"]
    cells = np.reshape(drawn["seconds"], (drawn["rows"], drawn["columns"]))
    heavy = np.zeros(cells.shape, bool)
    heavy[: drawn["rows"] // 4, : drawn["columns"] // 2] = True

    assert (drawn["kernel"], drawn["groups"]) == ("grind", [256, 256, 1])
    # A heavy cell has ten thousand times the work of another.
    assert np.median(cells[heavy]) > 10 * np.median(cells[~heavy]) > 0
    assert len(report["per_rank"][0]["throughput"][0]["units"]) == units
    events = json.loads(Path("trace.json").read_text())["traceEvents"]
    pieces = [event["args"] for event in events if event["name"] == "grind"]
    assert sum(piece["groups"] for piece in pieces) == 2 * 256 * 256
    assert {piece["cell"] for piece in pieces if "cell" in piece} == set(range(cells.size))

    Path("run.json").write_text(json.dumps(report | {"trace": "trace.json"}))
    dcl("report", "run.json", "-o", "run.html").succeeded()
    page = Path("run.html").read_text()
    assert page.count('class="waiting" opacity') == cells.size
    assert report["bound"]["advice"][:20] in page


def test_steady_integer_arguments_are_tried_as_constants():
    variants = grind(1, 40, 16, "--specialise")["variants"]

    assert [v["kernel"] for v in variants if "specialised" in v["why"]] == ["grind"]
    assert {v["constants"] for v in variants} <= {None, "n=256, heavy=64, rounds=16"}
    assert not any("refuses" in v["why"] for v in variants)


def test_a_specialised_kernel_gives_way_when_its_arguments_change_and_keeps_its_rounding():
    kernels = """
    kernel void divide(global uint* a, uint by) {
      for (int i = 0; i < 64; ++i) a[get_global_id(0)] += (a[get_global_id(0)] + 977) / by + i;
    }
    kernel void scale(global float* b, int k) { b[get_global_id(0)] += k * 0.1f; }"""
    spec = """source "job.cl"
    buffer uint a[4096]
    buffer float b[64]
    run {
      for step in 0..<50 { divide(a, step == 45 ? 3 : 16) over (4096); scale(b, 3) over (64) }
      store a
    }"""
    report = run(build_text(spec, kernels), 1, "--specialise", *CPU).succeeded().report
    value = 0
    for step, i in np.ndindex(50, 64):
        value = (value + (value + 977) % 2**32 // (3 if step == 45 else 16) + i) % 2**32

    assert set(read_datasets("job.h5")["a"]) == {value}
    assert any(v["kernel"] == "scale" and "--relax-bits" in v["why"] for v in report["variants"])
