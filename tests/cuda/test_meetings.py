"""Barriers and warp operations, on a device that has no warps."""

import os
from pathlib import Path

import numpy as np
import pytest

from tests.cuda.either_compiler import CLANG, NVCC, SPECS, needs_nvcc
from tests.cuda.meeting_results import BLOCK, INPUT, RESULTS, expected
from tests.cuda.random_warps import Writer
from tests.cuda.translated import launch, text_of


@pytest.mark.parametrize(
    ("options", "compiler"),
    [("-O0", CLANG), pytest.param("-O3", {"DCL_NVCC": NVCC}, marks=needs_nvcc)],
)
def test_lanes_meet_as_they_do_in_a_warp(options, compiler):
    text = text_of(SPECS / "meetings.cu", options, compiler)
    for kernel in RESULTS:
        out = np.zeros_like(INPUT)
        launch(text, kernel, [INPUT.copy(), out], len(INPUT), BLOCK)
        np.testing.assert_array_equal(out, expected(kernel), kernel)


@pytest.mark.slow
def test_random_divergence_gives_what_lock_step_gives():
    seeds = range(int(os.environ.get("DCL_RANDOM_KERNELS", 10)))
    kernels = {f"k{seed}": Writer(seed).kernel(f"k{seed}") for seed in seeds}
    Path("k.cu").write_text("".join(text for text, _ in kernels.values()))
    text = text_of(Path("k.cu"), "-O3", CLANG)
    given = np.random.default_rng(1).integers(0, 2**32, (6, BLOCK), np.uint32)
    for name, (source, result) in kernels.items():
        out = np.zeros_like(given)
        launch(text, name, [given.copy(), out], len(given), BLOCK)
        np.testing.assert_array_equal(out, result(given), source)


@needs_nvcc
@pytest.mark.slow
def test_the_toolkits_libraries():
    text = text_of(SPECS / "toolkit.cu", "-O3", {"DCL_NVCC": NVCC})
    given = np.random.default_rng(2).integers(1, 999, 128, np.uint32)
    drawn, ordered, sums = (given.copy() for _ in range(3))
    for kernel, values in {"skipping": drawn, "sorting": ordered, "wide_tiles": sums}.items():
        launch(text, kernel, [values], 1, 128)
    assert drawn.all() and len(set(drawn)) == 128
    assert (ordered == np.sort(given)).all()
    assert (sums == given.reshape(2, 64).sum(axis=1).repeat(64)).all()
