"""Deep halos and tiles change the traffic and the order of work, and never the bits."""

import numpy as np
import pytest

import one_device
from harness import (
    ROOT,
    assert_same_bits,
    build,
    build_text,
    read_datasets,
    run,
    write_datasets,
)
from modes import COPIED, CPU, OVERLAPPED, TWO_DEVICES

HEAT = ROOT / "examples" / "heat"
N = 256
STEPS = 100


@pytest.fixture
def diffused():
    """Writes a plate, and returns what one device makes of it."""
    u = np.random.default_rng(0).random((N, N), np.float32)
    write_datasets("in.h5", u=u)
    v = np.zeros_like(u)
    for _ in range(STEPS):
        arguments = [u, v, np.int32(N), np.float32(0.2)]
        one_device.launch((HEAT / "heat.cl").read_text(), "diffuse", arguments, (N, N))
        u, v = v, u
    return u


def heat(ranks, *options, env):
    given = ["--input", "in.h5", "--set", f"steps={STEPS}", *options, *CPU]
    report = run(build(HEAT / "heat.dcl"), ranks, *given, env=env).succeeded().report
    return report, read_datasets("heat.h5")["u"]


@pytest.mark.parametrize("mode", [{}, COPIED | OVERLAPPED, TWO_DEVICES])
def test_a_halo_of_8_travels_once_in_8_steps(diffused, mode):
    report, result = heat(2, env=mode | {"DCL_HALO_DEPTH": "8"})
    assert_same_bits(result, diffused)
    assert report["halo_depth"] == 8
    assert STEPS // 8 <= report["per_rank"][0]["messages_sent"] <= STEPS // 8 + 3


def test_a_fixed_plan_exchanges_on_every_step(diffused):
    report, result = heat(2, "--fixed-plan", env={"DCL_HALO_DEPTH": "8", "DCL_TILE_BYTES": "8192"})
    assert_same_bits(result, diffused)
    assert (report["halo_depth"], report["per_rank"][0]["messages_sent"]) == (1, STEPS - 1)


@pytest.mark.parametrize("ranks", [1, 2])
def test_large_parts_run_in_tiles(diffused, ranks):
    report, result = heat(ranks, env={"DCL_TILE_BYTES": "8192"})
    assert_same_bits(result, diffused)
    assert report["tiled_launches"] > 0.9 * STEPS


def test_checkpoints_in_the_midst_of_tiles_and_ghost_zones_resume_on_other_ranks(diffused):
    tuning = {"DCL_HALO_DEPTH": "5", "DCL_TILE_BYTES": "8192"}
    options = ["--input", "in.h5", "--checkpoint", "saved", "--checkpoint-every", 0, *CPU]
    program = build(HEAT / "heat.dcl")
    run(program, 2, *options, "--set", "steps=43", env=tuning).succeeded()
    report, result = heat(3, "--checkpoint", "saved", env=tuning)
    assert report["resumed"]
    assert_same_bits(result, diffused)


def test_a_kernel_that_prints_is_not_run_twice():
    kernels = """kernel void smooth(global const int* from, global int* to) {
      const int i = get_global_id(0);
      to[i] = from[max(i - 1, 0)] + from[min(i + 1, 63)];
      if (i == 31) printf("31\\n"); }"""
    spec = """source "job.cl" buffer int a[64], b[64]
      kernel smooth per item (i) { reads from[i-1..i+1]  overwrites to[i] }
      run { for t in 0..<20 { smooth(a, b) over (64) local (1)  swap a, b } }"""
    outcome = run(build_text(spec, kernels), 2, *CPU, env={"DCL_HALO_DEPTH": "4"}).succeeded()
    assert outcome.stdout.split() == ["31"] * 20


@pytest.mark.parametrize(
    ("variable", "value"),
    [("DCL_HALO_DEPTH", "0"), ("DCL_HALO_DEPTH", "65"), ("DCL_TILE_BYTES", "1MB")],
)
def test_a_bad_setting_is_refused_by_name(variable, value):
    run(build(HEAT / "heat.dcl"), 2, env={variable: value}).failed(2, variable, value)
