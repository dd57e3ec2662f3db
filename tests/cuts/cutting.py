"""Runs a few lines of a host program on three ranks, and judges how its launches were cut."""

import textwrap
from typing import Any

from harness import Outcome
from tests.exec.executing import executed, script

RANKS = 3
NAMES = """
from numpy import int32 as i32, uint32 as u32
from numpy.testing import assert_array_equal as check
random = np.random.default_rng(3)
"""


def hosted(kernels: str, host: str, *options: str) -> Outcome:
    """`host` checks its own results, and has the built `kernels` as `program`."""
    source = "#define ID (int)get_global_id(0)\n" + kernels
    text = f"{NAMES}program = built({source!r})\n{textwrap.dedent(host)}"
    return executed(RANKS, *script(text), options=["--fixed-plan", *options])


def report_if_cut(kernels: str, host: str) -> Any:
    """It fails unless every launch was cut, and every rank ran some."""
    report = hosted(kernels, host, "--strict").succeeded().report
    assert all(rank["busy_seconds"] > 0 for rank in report["per_rank"])
    return report


def most_shares(report: Any, all_bytes: int) -> float:
    """What the fullest rank held, over an even share of all the buffers."""
    peaks = [rank["peak_device_bytes"] for rank in report["per_rank"]]
    return float(max(peaks) * len(peaks) / all_bytes)
