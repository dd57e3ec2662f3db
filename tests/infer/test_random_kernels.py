"""Inferred meta-functions against random kernels. DCL_INFER_KERNELS=3000 makes it a long test."""

import os
from pathlib import Path

import pytest

from harness import dcl
from tests.infer import brute_force, random_kernels
from tests.infer.sweep import try_batch

BATCH = 40
SPECS = max(3, int(os.environ.get("DCL_INFER_KERNELS", 0)) // BATCH)


@pytest.mark.parametrize("seed", range(SPECS))
def test_brute_force_finds_them_wide_enough_and_often_tight(seed):
    tally = try_batch(seed, BATCH, Path.cwd())

    assert tally.faults == []
    assert tally.within_twice >= BATCH / 3


def test_the_same_as_cuda():
    tally = try_batch(1, 12, Path.cwd(), is_cuda=True)

    assert tally.faults == []
    assert tally.within_twice >= 4


@pytest.mark.parametrize("seed", range(1000, 1000 + (SPECS if SPECS > 3 else 1)))
@pytest.mark.slow
def test_they_pass_verify(seed):
    assert try_batch(seed, BATCH if SPECS > 3 else 6, Path.cwd(), verifies=True).faults == []


def test_brute_force_sees_a_clause_that_is_too_narrow():
    made = random_kernels.batch(0, 10)
    inferred = dcl("infer", made.write(Path.cwd())).succeeded().stdout

    found = brute_force.verdicts(made, inferred.replace(" out[", " grid["), Path.cwd())

    assert "a write is not declared" in {one.fault for one in found}
