"""Rings and planes cost a rank its share and halo. One rank, which runs the user's own text on
whole buffers, gives the expected bits."""

import copy
import functools
import json
from pathlib import Path

import numpy as np
import pytest

from examples.support import catalogue
from harness import (
    assert_same_bits,
    build,
    build_text,
    execute,
    read_datasets,
    run,
    set_options,
    small_device,
    write_datasets,
)
from modes import COMPACT, COPIED, CPU, DEEP, OVERLAPPED, THREADED, TILED, TWO_DEVICES
from test_forecasts import MACHINE

pytestmark = pytest.mark.xdist_group("compact")

BOTH_METHODS = pytest.mark.parametrize("method", [{}, COPIED], ids=["pages", "folds"])
SHAPE = (3, 96, 1024)
FORMS = """source "job.cl"
param int ending = 0
buffer uint u[3, 96, 1024], v[3, 96, 1024]
kernel traced per item (x, y) {
  reads a[*, wrap(y - 1), 16 * x..<16 * x + 16], a[*, wrap(y + 1), 16 * x..<16 * x + 16]
  overwrites b[*, y, 16 * x..<16 * x + 16]
}
kernel strays per item (x, y) {
  reads a[*, wrap(y + 1), 16 * x..<16 * x + 16]
  overwrites b[*, y, 16 * x..<16 * x + 16]
}
kernel untraced per item (x, y) {
  reads a[*, wrap(y - 1), 16 * x..<16 * x + 16], a[*, wrap(y + 1), 16 * x..<16 * x + 16]
  overwrites b[*, y, 16 * x..<16 * x + 16]
}
run {
  load u
  for step in 0..<4 {
    traced(u, v) over (64, 96) local (16, 1)
    strays(v, u, -1) over (64, 96) local (16, 1)
  }
  print "{sum(u)} {max(v[1, *, 5])}"
  if ending == 1 { untraced(u, v) over (64, 96) local (16, 1) }
  if ending == 2 {
    v[*, 30..<60, *] = 7
    u[2, *, *] = v[0, *, *]
    traced(u, v) over (64, 96) local (16, 1)
  }
  store u
  store v
}
"""


def peaks(report):
    return [rank["peak_device_bytes"] for rank in report["per_rank"]]


def run_forms(ranks, ending, *options, env=None):
    program = build_text(FORMS, Path(__file__).with_name("compact_forms.cl").read_text())
    write_datasets("in.h5", u=np.random.default_rng(1).integers(0, 2**32, SHAPE, np.uint32))
    return run(program, ranks, "--input", "in.h5", "--set", f"ending={ending}", *options, env=env)


@functools.cache
def forms_alone(ending):
    printed = run_forms(1, ending, *CPU).succeeded().stdout
    return printed, read_datasets("job.h5")


def assert_forms_are_right(printed, ending):
    result = read_datasets("job.h5")
    expected_lines, expected = forms_alone(ending)
    assert printed == expected_lines
    for name in "uv":
        assert_same_bits(result[name], expected[name])


@BOTH_METHODS
def test_every_form_of_access_reaches_its_element(method):
    outcome = run_forms(4, 0, "--fixed-plan", *CPU, env=method | COMPACT).succeeded()

    assert_forms_are_right(outcome.stdout, 0)
    # 24 rows of 96 and two of halo, and for each plane at most a page more.
    assert max(peaks(outcome.report)) <= 2 * 3 * 28 * 4096


PLANES = """source "job.cl"  buffer uint u[3, 96, 1024], v[3, 96, 1024]
    run {
      load u
      for step in 0..<3 { blend(u, v) over (1024, 96) local (64, 1)  swap u, v }
      store u
    }"""
BLEND = """kernel void blend(global const uint* a, global uint* b) {
  const int x = get_global_id(0), y = get_global_id(1);
  for (int z = 0; z < 3; ++z)
    b[(z * 96 + y) * 1024 + x] = 3 * a[(z * 96 + (y + 1) % 96) * 1024 + x] +
        a[(z * 96 + y) * 1024 + (x * 5 & 1023)] + a[(z * 96 + y) * 1024];
}"""


@pytest.mark.parametrize("width", [2, 4])
def test_a_variant_follows_folds_in_rows_gathers_and_uniform_loads(width):
    u = np.random.default_rng(2).integers(0, 2**32, SHAPE, np.uint32)
    write_datasets("in.h5", u=u)
    program = build_text(PLANES, BLEND)
    env = COPIED | COMPACT | {"DCL_VECTOR_WIDTH": str(width)}
    report = run(program, 3, "--input", "in.h5", "--fixed-plan", *CPU, env=env).succeeded().report

    for _ in range(3):
        u = 3 * np.roll(u, -1, axis=1) + u[:, :, np.arange(1024) * 5 & 1023] + u[:, :, :1]
    assert_same_bits(read_datasets("job.h5")["u"], u)
    assert [used["width"] for used in report["variants"] if "compactly" in used["why"]] == [width]


@pytest.mark.slow
def test_a_buffer_gets_its_gaps_back_for_a_kernel_that_cannot_be_traced():
    outcome = run_forms(4, 1, "--fixed-plan", *CPU, env=COPIED | COMPACT).succeeded()

    assert_forms_are_right(outcome.stdout, 1)
    span, share = (2 * 96 + 24) * 4096, 3 * 24 * 4096
    assert span + share < peaks(outcome.report)[1] < 1.1 * (span + share)


@pytest.mark.parametrize(
    ("ranks", "mode"),
    [
        (3, COPIED | OVERLAPPED | DEEP),
        (2, COPIED | TWO_DEVICES),
        (3, THREADED | OVERLAPPED | DEEP | TILED),
    ],
)
def test_fills_and_copies_widen_a_compact_buffer(ranks, mode):
    assert_forms_are_right(run_forms(ranks, 2, *CPU, env=mode | COMPACT).succeeded().stdout, 2)


def test_checkpoints_pass_between_layouts():
    printed = ""
    for turn in range(20):
        mode = [COPIED | COMPACT, COMPACT, {}][turn % 3]
        options = ["--checkpoint", "saved", "--time-limit", 0, "--quiet", *CPU]
        outcome = run_forms([3, 4, 2][turn % 3], 0, *options, env=mode)
        printed += outcome.stdout
        if outcome.code != 75:
            break

    assert (outcome.succeeded().report["resumed"], turn > 2) == (True, True)
    assert_forms_are_right(printed, 0)


@functools.cache
def lattice():
    """The example at its default size, and its result on one rank."""
    given = Path("flow.h5").resolve()
    catalogue.write_input(catalogue.load("lbm"), {"nx": 64, "ny": 64, "nz": 64}, given)
    command = (build(catalogue.spec_of("lbm")), "--input", given)
    run(command[0], 1, *command[1:], *CPU).succeeded()
    return command, read_datasets("lbm.h5")["flow"]


@BOTH_METHODS
@pytest.mark.parametrize("plan", [[], ["--fixed-plan"]], ids=["tuned", "fixed"])
@pytest.mark.slow
def test_eight_ranks_of_the_lattice_hold_little_more_than_an_eighth(method, plan):
    (program, *options), expected = lattice()

    report = run(program, 8, *options, *plan, *CPU, env=method).succeeded().report

    assert_same_bits(read_datasets("lbm.h5")["flow"], expected)
    eighth = (2 * 19 + 4) * 4 * 64**3 / 8
    assert eighth < min(peaks(report)) and max(peaks(report)) <= 1.25 * eighth
    if plan:
        machine = copy.deepcopy(MACHINE)
        machine["device"]["kind"] = "gpu" if method else "cpu"
        Path("machine.json").write_text(json.dumps(machine))
        asked = [program, "--plan", 8, *plan, *options, "--json", "--machine", "machine.json"]
        assert peaks(json.loads(execute(asked).succeeded().stdout)) == peaks(report)


RING = """source "job.cl"
param long n
buffer uint a[n], b[n]
kernel turn per item (i) { reads from[i], from[wrap(i - 1)], from[wrap(i + 1)]  overwrites to[i] }
run {
  a = 1
  a[n - 1] = 2
  for step in 0..<2 {
    turn(a, b, n) over (n) local (256)
    swap a, b
  }
  print "{sum(a)} {a[0]} {a[1]} {a[2]}"
}
"""
TURN = """kernel void turn(global const uint* from, global uint* to, long n) {
  const long i = get_global_id(0);
  to[i] = from[i] + from[i > 0 ? i - 1 : n - 1] + from[i < n - 1 ? i + 1 : 0];
}"""


@BOTH_METHODS
def test_a_ring_runs_if_its_share_fits_one_allocation(method):
    n = 80 << 20
    options = [*set_options({"n": n}), *CPU]
    program = build_text(RING, TURN)

    outcome = run(program, 4, *options, env=method | small_device()).succeeded()

    assert outcome.stdout == f"{9 * (n + 1)} 11 10 9\n"
    refused = run(program, 4, *options, env=method | small_device() | {"DCL_STORAGE": "spans"})
    refused.failed(2, "allows 256.0 MiB", "No number of ranks")


def test_the_advice_counts_a_ring_by_its_shares():
    outcome = run(build_text(RING, TURN), 2, "--set", f"n={1000 << 20}", *CPU, env=small_device())

    # Two buffers of 4000 MiB, in allocations of 256 MiB.
    outcome.failed(2, "It would fit on 16 ranks")


def test_the_memory_that_a_cpu_reports_is_what_is_resident():
    def measure(n):
        Path("peaks").unlink(missing_ok=True)
        timed = ["--format=%M", "--append", "--output=peaks", build_text(RING, TURN)]
        report = run(Path("time"), 4, *timed, "--set", f"n={n}", *CPU).succeeded().report
        return max(peaks(report)), 1024 * max(map(int, Path("peaks").read_text().split()))

    # The first run compiles the kernel, which takes memory of its own.
    _, (_, least), (reported, resident) = map(measure, [1 << 20, 1 << 20, 1 << 26])

    assert reported < 1.01 * (1 << 27)
    assert resident - least < 1.1 * reported
