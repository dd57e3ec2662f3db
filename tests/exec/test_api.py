"""The OpenCL API, through the tests in inside/, which each run as one host program."""

import sys
from pathlib import Path

import pytest

from modes import ALWAYS_BALANCED, COMPACT, COPIED, OVERLAPPED, TWO_DEVICES
from tests.exec.executing import executed

INSIDE = Path(__file__).parent / "inside"


@pytest.mark.parametrize(
    ("name", "ranks", "mode"),
    [
        ("events", 3, {}),
        ("kernels", 1, {}),
        ("kernels", 3, {}),
        ("kernels", 2, COPIED | COMPACT),
        ("random_buffers", 3, {}),
        ("random_buffers", 2, COPIED | TWO_DEVICES | OVERLAPPED | ALWAYS_BALANCED),
        ("rewrites", 1, {}),
        ("rewrites", 3, {}),
        ("rewrites", 2, COPIED | COMPACT | TWO_DEVICES | OVERLAPPED | ALWAYS_BALANCED),
        ("wrong_calls", 2, {}),
    ],
)
def test_the_cases_pass(name, ranks, mode):
    cases = [sys.executable, "-m", "pytest", "-p", "no:cacheprovider", INSIDE / f"{name}.py"]
    outcome = executed(ranks, *cases, env=mode, timeout=900).succeeded()
    assert " passed" in outcome.stdout
