"""`background` blocks. Expected values are worked out here, statement after statement."""

import json
from pathlib import Path

import numpy as np
import pytest

from harness import build_text, dcl, read_datasets, run
from modes import COMPACT, COPIED, CPU, THREADED

KERNELS = """
kernel void stir(global const uint* from, global uint* to, int n) {
  const int i = get_global_id(0);
  to[i] = from[(i + n - 1) % n] * 3 + from[(i + 1) % n] + 1;
}
kernel void churn(global const uint* from, global uint* to, int rounds) {
  uint x = from[get_global_id(0)];
  for (int r = 0; r < rounds; ++r) x = x * 1664525 + (x >> 13);
  to[get_global_id(0)] += x;
}
kernel void tally(global const uint* from, global uint* bins) {
  atomic_inc(bins + from[get_global_id(0)] % 8);
}
"""
N = 4096
DECLARATIONS = f"""source "job.cl"
let n = {N}
buffer uint u[n], v[n], seen[n], spare[n], bins[8]
kernel stir per item (i) {{ reads from[wrap(i - 1)], from[wrap(i + 1)]  overwrites to[i] }}
"""
ANALYSED = (
    DECLARATIONS
    + """param int steps = 9
param double share = 0
run {
  var long total = 0
  var long latest = 0
  u[i in *] = i * i
  for step in 0..<steps {
    var long own = step
    background share share {
      for pass in 0..<2 { churn(u, seen, 40) over (n) }
      swap seen, spare
      bins[*] = 0
      tally(u, bins) over (n)
      own += max(bins)
      total += own
      latest = bins[0]
      append bins
      print "behind {step} {own}"
    }
    stir(u, v, n) over (n)
    swap u, v
    print "ahead {step}"
    append step as "steps"
    if step % 4 == 3 {
      append bins[*] as "/bins"
      v[i in 0..<4] = latest + i
      append v[0..<4] as "latest"
    }
  }
  store seen; store spare; store total; store u
}
"""
)


def stirred(u):
    return np.roll(u, 1) * np.uint32(3) + np.roll(u, -1) + np.uint32(1)


def churned(x, rounds):
    for _ in range(rounds):
        x = x * np.uint32(1664525) + (x >> 13)
    return x


def analysed(steps=9):
    u = np.arange(N, dtype=np.uint32) ** 2
    seen, spare = np.zeros((2, N), np.uint32)
    total, lines, frames, latest = 0, [], [], []
    for step in range(steps):
        seen, spare = spare, seen + 2 * churned(u, 40)
        bins = np.bincount(u % 8, minlength=8)
        total += step + bins.max()
        frames += [bins] * (2 if step % 4 == 3 else 1)
        latest += [bins[0] + np.arange(4)] * (step % 4 == 3)
        lines += [f"behind {step} {step + bins.max()}", f"ahead {step}"]
        u = stirred(u)
    stored = {"seen": seen, "spare": spare, "total": total, "u": u, "bins": frames}
    return lines, stored | {"latest": latest, "steps": np.arange(steps)}


def assert_stored(expected):
    found = read_datasets("job.h5")
    assert found.keys() == expected.keys()
    for name, values in expected.items():
        assert np.array_equal(found[name], values), name


@pytest.mark.xdist_group("analysed")
@pytest.mark.parametrize(
    ("ranks", "share", "mode"),
    [(1, 0, THREADED), (2, 0.5, {}), (3, 0, COPIED | COMPACT), (4, 1, COMPACT)],
)
def test_blocks_see_the_job_as_it_was_and_keep_the_order_of_lines_and_frames(ranks, share, mode):
    outcome = run(build_text(ANALYSED, KERNELS), ranks, "--set", f"share={share}", *CPU, env=mode)
    lines, stored = analysed()

    assert outcome.succeeded().stdout.splitlines() == lines
    assert_stored(stored)
    assert outcome.report["background"]["blocks"] == 9
    sent = sum(to["bytes"] for rank in outcome.report["per_rank"] for to in rank["sent_to"])
    assert sent == outcome.report["bytes_sent"]


@pytest.mark.xdist_group("analysed")
@pytest.mark.slow
def test_a_checkpoint_holds_all_that_the_background_has_been_given():
    program, printed = build_text(ANALYSED, KERNELS), ""
    for turn in range(40):
        # Where blocks run in order, a checkpoint can lie inside one.
        mode = {"DCL_BACKGROUND": "never" if turn == 3 else "auto"}
        outcome = run(program, 1 + turn % 3, "--checkpoint", "saved", "--time-limit", 0, env=mode)
        assert outcome.code in (0, 75), outcome.stderr
        printed += outcome.stdout
        if outcome.code == 0:
            break
    lines, stored = analysed()

    assert turn > 5
    assert printed.splitlines() == lines
    assert_stored(stored)


@pytest.mark.xdist_group("analysed")
def test_snapshots_take_no_more_memory_in_a_longer_run():
    program = build_text(ANALYSED, KERNELS)
    peaks = [
        run(program, 1, "--set", f"steps={steps}").succeeded().report["per_rank"][0]
        for steps in (20, 200)
    ]
    in_order = run(program, 1, env={"DCL_BACKGROUND": "never"}).succeeded().report

    assert in_order["background"] is None
    plain = in_order["per_rank"][0]["peak_device_bytes"]
    assert plain < peaks[0]["peak_device_bytes"] == peaks[1]["peak_device_bytes"] <= 4 * plain


@pytest.mark.xdist_group("analysed")
def test_a_share_outside_its_range_is_an_error():
    run(build_text(ANALYSED, KERNELS), 2, "--set", "share=2").failed(2, "from 0 to 1", "job.dcl:")


def test_the_foreground_goes_first_and_the_background_runs_in_slices():
    spec = (
        DECLARATIONS
        + """run {
          u[i in *] = i
          background { churn(u, seen, 20000) over (n) }
          for step in 0..<5 { stir(u, v, n) over (n); swap u, v }
          store u; store seen
        }"""
    )
    run(build_text(spec, KERNELS), 1, "--trace", "trace.json").succeeded()
    events = json.loads(Path("trace.json").read_text())["traceEvents"]
    slices, steps = ([e for e in events if e["name"] == name] for name in ("churn", "stir"))
    lanes = {e["tid"]: e["args"]["name"] for e in events if e["name"] == "thread_name"}

    assert len(slices) > 2
    assert sum(e["args"]["items"] for e in slices) == N
    assert {lanes[e["tid"]] for e in slices} == {"background 0"}
    assert max(e["ts"] for e in steps) < min(e["ts"] for e in slices)
    assert np.array_equal(
        read_datasets("job.h5")["seen"], churned(np.arange(N, dtype=np.uint32), 20000)
    )


def test_a_block_may_append_more_than_is_kept_for_it():
    spec = """buffer int a[2]
        run {
          background { for i in 0..<9000 { append i as "i" } }
          background { store 1 as "last" }
          background { store 2 as "last" }
          append 9000 as "i"
        }"""
    run(build_text(spec), 2).succeeded()

    assert_stored({"i": np.arange(9001), "last": 2})


def test_a_fault_in_a_block_ends_the_job_before_any_later_line():
    spec = (
        DECLARATIONS
        + """param int behind = 1
        run {
          print "before"
          background {
            stir(u, v, n) over (n)
            print "inside"
            require sum(v) == n && !behind, "a fault behind"
          }
          print "after"
          print "{1 / behind}"
        }"""
    )
    program = build_text(spec, KERNELS)

    behind = run(program, 3).failed(1, "a fault behind", "job.dcl:11:")
    assert behind.stdout.splitlines() == ["before", "inside"]
    ahead = run(program, 3, "--set", "behind=0").failed(2, "by zero")
    assert ahead.stdout.splitlines() == ["before", "inside", "after"]


@pytest.mark.slow
def test_blocks_are_verified_and_planned_in_order():
    Path("job.cl").write_text(KERNELS)
    Path("job.dcl").write_text(ANALYSED)

    assert dcl("verify", "job.dcl").succeeded().stdout.splitlines() == analysed()[0]
    assert "`background` blocks" in dcl("plan", "job.dcl", "-n", 4).succeeded().stdout
