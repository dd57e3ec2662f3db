"""Times each example on the CPU as dcl runs it by default, against the best that PoCL does alone.

baseline     The fastest of four on the small job: the plain program, or dcl with the kernels as
             written, each with and without POCL_FORCE_PARALLEL_OUTER_LOOP ("outer").
widths       Those that dcl's kernels took.
speed        dcl's over the baseline's: the median of alternating runs, and their range.
same bits    Whether dcl's output is that of its kernels as written.
relaxed      The speed with --relax-bits, if that changes a width or a bit.
"""

import argparse
import statistics
import sys
import tempfile
from collections.abc import Callable

import h5py
import numpy as np

from bench.examples import running
from bench.examples.sizes import SIZES


def baselines(scratch: str) -> dict[str, Callable[[running.Job], float]]:
    # PoCL's cache does not tell builds with the setting from those without.
    outer = {"POCL_FORCE_PARALLEL_OUTER_LOOP": "1", "POCL_CACHE_DIR": f"{scratch}/outer"}
    written = running.AS_WRITTEN
    return {
        "plain": lambda job: job.run_plain("cpu"),
        "plain, outer": lambda job: job.run_plain("cpu", outer),
        "dcl": lambda job: job.run("cpu", environment=written)["seconds"],
        "dcl, outer": lambda job: job.run("cpu", environment=written | outer)["seconds"],
    }


def output_of(job: running.Job) -> dict[str, bytes]:
    with h5py.File(job.folder / "dcl.h5") as file:
        return {name: np.asarray(dataset).tobytes() for name, dataset in file.items()}


def widths_in(report: running.Figures) -> list[int]:
    return sorted({used["width"] for used in report["variants"]})


def measure(given: argparse.Namespace, name: str) -> running.Figures:
    with tempfile.TemporaryDirectory(dir=given.scratch) as scratch:
        small = running.Job.prepare(given, name, SIZES[name].small_job, scratch)
        tried = baselines(scratch)
        best = min(tried, key=lambda side: min(tried[side](small) for _ in range(2)))
        small.run("cpu", environment=running.AS_WRITTEN, keep=True)
        expected = output_of(small)
        widths = widths_in(small.run("cpu", keep=True))
        figures = {"baseline": best, "widths": widths, "same": output_of(small) == expected}

        sides = {"theirs": tried[best], "default": lambda job: job.run("cpu")["seconds"]}
        relaxed = small.run("cpu", keep=True, extra=["--relax-bits"])
        if widths_in(relaxed) != widths or output_of(small) != expected:
            sides["relaxed"] = lambda job: job.run("cpu", extra=["--relax-bits"])["seconds"]
        job = running.Job.prepare(given, name, SIZES[name].cpu, scratch)
        rounds = [[timed(job) for timed in sides.values()] for _ in range(given.repeats + 1)]
    # The first round fills the driver's cache.
    return figures | dict(zip(sides, zip(*rounds[1:], strict=True), strict=True))


def cells(figures: running.Figures) -> list[str]:
    def speed(side: str) -> str:
        return running.spread(running.ratios_of(figures["theirs"], figures[side]))

    return [
        figures["baseline"],
        f"{statistics.median(figures['theirs']):.2f}",
        ", ".join(map(str, figures["widths"])),
        speed("default"),
        "yes" if figures["same"] else "NO",
        speed("relaxed") if "relaxed" in figures else "",
    ]


def main() -> int:
    parser = running.make_parser(__doc__, "vectors.json")
    parser.add_argument("--repeats", type=int, default=3)
    given = running.parse(parser)
    headings = ["baseline", "its s", "widths", "speed", "same bits", "relaxed"]
    return running.tabulate(given, headings, lambda name: measure(given, name), cells)


if __name__ == "__main__":
    sys.exit(main())
