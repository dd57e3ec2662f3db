"""Each example on one rank, against its plain OpenCL program on the same device.

The two take turns. Both times cover allocating device memory, loading, the launches and storing,
and leave out start-up, kernel builds and creating the output file. The speed is the plain
program's time divided by dcl's, so above 1 dcl is faster: the median of the pairs, and their range.
The last column compares the two outputs, as the tests do.
"""

import argparse
import statistics
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor, wait

import h5py
import numpy as np

from bench.examples.running import Figures, Job, make_parser, parse, ratios_of, tabulate
from bench.examples.sizes import SIZES
from examples.support import catalogue


def agreement(name: str, job: Job) -> str:
    tolerances = catalogue.tolerances(catalogue.load(name))
    verdict = "same bits"
    with h5py.File(job.folder / "plain.h5") as plain, h5py.File(job.folder / "dcl.h5") as dcl:
        for dataset in plain:
            expected, actual = np.asarray(plain[dataset]), np.asarray(dcl[dataset])
            if actual.tobytes() == expected.tobytes():
                continue
            if dataset not in tolerances or not (
                abs(actual - expected).max() <= tolerances[dataset] * abs(expected).max()
            ):
                return f"{dataset} DIFFERS"
            verdict = "within tolerance"
    return verdict


def measure(given: argparse.Namespace, name: str, job: Job) -> Figures:
    runs = {
        "dcl": lambda: job.run(given.devices, keep=True)["seconds"],
        "plain": lambda: job.run_plain(given.devices),
    }
    if given.devices == "cpu":
        # PoCL compiles a kernel at its first launch.
        for run in runs.values():
            run()
    seconds: dict[str, list[float]] = {program: [] for program in runs}
    for repeat in range(given.repeats):
        # Each goes first in turn, so that a device that warms up favours neither.
        for program in sorted(runs, reverse=repeat % 2 == 0):
            seconds[program].append(runs[program]())
    speeds = ratios_of(seconds["plain"], seconds["dcl"])
    return {
        "parameters": job.parameters,
        "seconds": seconds,
        "speeds": speeds,
        "results": agreement(name, job),
    }


def cells(figures: Figures) -> list[str]:
    speeds = figures["speeds"]
    return [
        *(f"{statistics.median(figures['seconds'][program]):.3f}" for program in ("plain", "dcl")),
        f"{statistics.median(speeds):.3f}",
        f"{min(speeds):.3f} to {max(speeds):.3f}",
        figures["results"],
    ]


def main() -> int:
    parser = make_parser(__doc__, "one_gpu.json")
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument(
        "--devices", choices=["gpu", "cpu"], default="gpu", help="cpu takes the CPU's sizes too"
    )
    given = parse(parser)

    with tempfile.TemporaryDirectory(dir=given.scratch) as scratch, ThreadPoolExecutor() as pool:
        jobs = {
            name: pool.submit(
                Job.prepare, given, name, getattr(SIZES[name], given.devices), scratch
            )
            for name in given.names
        }
        wait(jobs.values())
        headings = ["Plain, s", "dcl, s", "dcl's speed", "Range", "Results"]
        return tabulate(
            given, headings, lambda name: measure(given, name, jobs[name].result()), cells
        )


if __name__ == "__main__":
    sys.exit(main())
