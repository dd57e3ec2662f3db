"""Shares each launch between two unequal CPU devices, against the sum of their throughputs.

Each is a rank with one core. One takes vectors, and the other runs the kernels as written.

fast s, slow s   Each alone on the whole job, while the other does the same on its own core.
shared s         Both on one job, with a warm history.
of the sum       The shared throughput over the summed ones: the median, and the range.
even             The same with --fixed-plan, which gives each a half.
"""

import argparse
import statistics
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor

from bench.examples import running
from bench.examples.scaling import usable_cores
from bench.examples.sizes import SIZES

SETTINGS: list[dict[str, str]] = [{}, running.AS_WRITTEN]


def measure(given: argparse.Namespace, name: str) -> running.Figures:
    cores = usable_cores()[:2]
    with tempfile.TemporaryDirectory(dir=given.scratch) as scratch:
        job = running.Job.prepare(given, name, SIZES[name].cpu, scratch)

        def alone(which: int) -> float:
            return job.run("cpu", [cores[which]], SETTINGS[which])["seconds"]

        def together(*options: object) -> float:
            return job.run("cpu", cores, extra=options, of_ranks=SETTINGS)["seconds"]

        def one_round() -> list[float]:
            with ThreadPoolExecutor(2) as pool:
                apart = list(pool.map(alone, (0, 1)))
            history = job.folder / "history.sqlite"
            return [*apart, together("--history", history), together("--fixed-plan")]

        # The first fills the driver's cache and the history.
        rounds = [one_round() for _ in range(given.repeats + 1)][1:]
    return dict(zip(["fast", "slow", "shared", "even"], zip(*rounds, strict=True), strict=True))


def cells(figures: running.Figures) -> list[str]:
    ideal = [1 / (1 / a + 1 / b) for a, b in zip(figures["fast"], figures["slow"], strict=True)]
    times = [f"{statistics.median(figures[side]):.2f}" for side in ("fast", "slow", "shared")]
    return times + [
        running.spread(running.ratios_of(ideal, figures[s])) for s in ("shared", "even")
    ]


def main() -> int:
    parser = running.make_parser(__doc__, "unequal.json")
    parser.add_argument("--repeats", type=int, default=3)
    given = running.parse(parser)
    headings = ["fast s", "slow s", "shared s", "of the sum", "even"]
    return running.tabulate(given, headings, lambda name: measure(given, name), cells)


if __name__ == "__main__":
    sys.exit(main())
