"""A benchmark's baseline must do the same work as dcl. Nothing here is timed."""

from dataclasses import replace

import numpy as np
import pytest

from bench.cg.compare import Gradients
from bench.checkpoint.compare import MODES, Bench
from bench.heat.compare import KERNEL, Heat
from bench.heat.host_rank import HostRankHeat
from bench.heat.starpu import StarPuHeat
from bench.link.emulated import emulated_link
from bench.nbody import compare as nbody
from bench.transpose import compare as transpose
from harness import BUILD, ENVIRONMENT, ROOT, build, execute, mpirun, read_datasets

HEAT = "bench/heat/heat_bench.dcl"


@pytest.fixture(autouse=True)
def _on_one_host(monkeypatch):
    for name, value in (ENVIRONMENT | {"MPIEXEC_TIMEOUT": "90"}).items():
        monkeypatch.setenv(name, value)


@pytest.mark.xdist_group("bench")
@pytest.mark.parametrize(
    ("kind", "spec", "program", "sources", "ranks"),
    [
        (Heat, HEAT, "heat_by_hand", [], 1),
        (Heat, HEAT, "heat_by_hand", [], 3),
        (Heat, HEAT, "heat_by_hand", [KERNEL], 3),
        (HostRankHeat, HEAT, "heat_host_rank", [KERNEL], 3),
        (StarPuHeat, HEAT, "heat_starpu", [KERNEL], 3),
        (nbody.Bodies, "bench/nbody/nbody_bench.dcl", "nbody_by_hand", nbody.SOURCES, 3),
        (
            transpose.Transpose,
            "bench/transpose/transpose_bench.dcl",
            "transpose_by_hand",
            transpose.SOURCES,
            3,
        ),
        (Gradients, "examples/cg/cg.dcl", "cg_petsc", [], 3),
        (Gradients, "bench/cg/cg_rows.dcl", "cg_petsc", [], 1),
    ],
)
@pytest.mark.slow
def test_every_variant_of_a_baseline_gives_the_results_of_dcl(
    kind, spec, program, sources, ranks, tmp_path
):
    baseline = BUILD / "bench" / program
    is_optional = kind in (StarPuHeat, Gradients)
    if is_optional and not baseline.exists():
        pytest.skip("its library is not installed")
    programs = kind(str(build(ROOT / spec)), str(baseline), ranks, "cpu", tmp_path, sources=sources)

    assert programs.differing_variants(programs.variants()) == []
    if ranks > 1 and not is_optional:
        on_gpu = replace(programs, devices="gpu").variants()
        assert replace(programs, switches=["--as-gpu"]).differing_variants(on_gpu) == []


@pytest.mark.xdist_group("bench")
def test_a_baseline_with_another_kernel_is_found_to_differ(tmp_path):
    other = tmp_path / "other.cl"
    other.write_text(KERNEL.read_text().replace("4.0f", "4.001f"))
    both = str(build(ROOT / HEAT)), str(BUILD / "bench/heat_by_hand")

    assert Heat(*both, 1, "cpu", tmp_path, sources=[other]).differing_variants(["basic"]) == [
        "basic"
    ]


def test_no_message_beats_the_delay_or_the_bandwidth_of_the_emulated_link():
    needs = ["unshare", "--net", "chrt", "--fifo", 10, "ip", "tuntap", "add", "mode", "tun"]
    if execute(needs).code != 0:
        pytest.skip("the link needs root, TUN devices and real-time priority")
    with emulated_link(BUILD / "bench", delay_us=500, gbit=0.5) as link:
        latency, bandwidth = link.measure()

    assert latency >= 500
    assert 0 < bandwidth <= 0.5


@pytest.mark.parametrize(("mode", "staging"), zip(MODES, ["pinned", "mapped"], strict=True))
def test_the_blocking_write_holds_every_value(mode, staging):
    mib = 33
    mpirun(2, BUILD / "bench/blocking_write", "cells.h5", mib, "cpu", mode, staging).succeeded()

    counted = np.arange(1, (2 * mib << 18) + 1, dtype=np.uint64)
    expected = counted * np.uint64(0x9E3779B97F4A7C15) >> np.uint64(32)
    assert np.array_equal(read_datasets("cells.h5")["cells"].ravel(), expected)


@pytest.mark.xdist_group("bench")
def test_the_job_whose_pause_is_measured_saves_and_resumes(tmp_path):
    program = str(build(ROOT / "bench/checkpoint/pause_bench.dcl"))
    bench = Bench(2, "cpu", tmp_path)

    assert [saved["bytes"] >> 20 for saved in bench.two_checkpoints(program, 8)] == [16, 16]
    assert bench.resumes_rightly(program, 8, other_ranks=3)
