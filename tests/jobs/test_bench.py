"""The benchmark's baseline must do the same work as dcl. Nothing here is timed."""

import numpy as np
import pytest

from bench.checkpoint.compare import MODES, Bench
from bench.heat.compare import Programs
from harness import BUILD, ENVIRONMENT, ROOT, build, mpirun, read_datasets


@pytest.mark.xdist_group("bench")
@pytest.mark.parametrize("ranks", [1, 3])
def test_every_variant_of_heat_by_hand_gives_the_bits_of_dcl(ranks, tmp_path, monkeypatch):
    for name, value in ENVIRONMENT.items():
        monkeypatch.setenv(name, value)
    with_dcl = build(ROOT / "bench/heat/heat_bench.dcl")
    programs = Programs(str(with_dcl), str(BUILD / "bench/heat_by_hand"), ranks, "cpu", tmp_path)

    assert programs.differing_variants(programs.variants()) == []


@pytest.mark.parametrize(("mode", "staging"), zip(MODES, ["pinned", "mapped"], strict=True))
def test_the_blocking_write_holds_every_value(mode, staging):
    mib = 33
    mpirun(2, BUILD / "bench/blocking_write", "cells.h5", mib, "cpu", mode, staging).succeeded()

    counted = np.arange(1, (2 * mib << 18) + 1, dtype=np.uint64)
    expected = counted * np.uint64(0x9E3779B97F4A7C15) >> np.uint64(32)
    assert np.array_equal(read_datasets("cells.h5")["cells"].ravel(), expected)


@pytest.mark.xdist_group("bench")
def test_the_job_whose_pause_is_measured_saves_and_resumes(tmp_path, monkeypatch):
    for name, value in ENVIRONMENT.items():
        monkeypatch.setenv(name, value)
    program = str(build(ROOT / "bench/checkpoint/pause_bench.dcl"))
    bench = Bench(2, "cpu", tmp_path)

    assert [saved["bytes"] >> 20 for saved in bench.two_checkpoints(program, 8)] == [16, 16]
    assert bench.resumes_rightly(program, 8, other_ranks=3)
