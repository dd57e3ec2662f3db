"""Each example's speed-up on CPU ranks of one core each, beside this machine's limit.

Times are the reports' `seconds`, the least of the repeats. With P the most ranks:

  speed-up   T(1) / T(ranks), where T is the time of the whole job.
  limit      P copies of the small job start at once, each a one-rank program on one of the same
             P cores, and the slowest takes t. Each does a fraction w of the whole job's work
             (1/16, unless sizes.py says otherwise), so at their rate the whole job would take
             t / (P w). The limit is T(1) P w / t, which on 16 cores is T(1) / t. The copies
             share caches and memory as ranks do, and send nothing. They are started together
             but not synchronised, so some run while others are still starting up.
  of limit   The speed-up on P ranks, divided by the limit.
  ns/byte    The compute-to-transfer ratio on P ranks: the sum of all ranks' `busy_seconds`,
             divided by `bytes_sent`.
  busiest    The busiest of the P ranks' `busy_seconds`, divided by their mean.

PoCL compiles a kernel at its first launch. The small jobs run first to fill its cache, and a run
during which the cache grows is discarded and run again.
"""

import argparse
import os
import sys
import tempfile
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from bench.examples.running import Figures, Job, RunFailed, make_parser, parse, tabulate
from bench.examples.sizes import SIZES


def usable_cores() -> list[int]:
    """The allowed ones, with any second hardware threads last."""

    def is_second_thread(core: int) -> bool:
        siblings = Path(f"/sys/devices/system/cpu/cpu{core}/topology/thread_siblings_list")
        listed = siblings.read_text() if siblings.exists() else str(core)
        return int(listed.replace("-", ",").split(",")[0]) != core

    return sorted(os.sched_getaffinity(0), key=lambda core: (is_second_thread(core), core))


def figures_from(reports: dict[int, Figures], copies_seconds: float, small_work: float) -> Figures:
    most = max(reports)
    speed_up = {ranks: reports[1]["seconds"] / reports[ranks]["seconds"] for ranks in reports}
    limit = reports[1]["seconds"] * most * small_work / copies_seconds
    busy = [rank["busy_seconds"] for rank in reports[most]["per_rank"]]
    sent = reports[most]["bytes_sent"]
    return {
        "speed_up": dict(sorted(speed_up.items())),
        "limit": limit,
        "of_limit": speed_up[most] / limit,
        "busy_ns_per_byte": 1e9 * sum(busy) / sent if sent else None,
        "busiest": max(busy) * most / sum(busy),
        "copies_seconds": copies_seconds,
        "reports": reports,
    }


def cells(figures: Figures) -> list[str]:
    ratio = figures["busy_ns_per_byte"]
    return [
        f"{figures['reports'][1]['seconds']:.2f}",
        *(f"{value:.2f}" for ranks, value in figures["speed_up"].items() if ranks > 1),
        f"{figures['limit']:.2f}",
        f"{figures['of_limit']:.2f}",
        "none sent" if ratio is None else f"{ratio:,.1f}",
        f"{figures['busiest']:.2f}",
    ]


@dataclass(frozen=True)
class Benchmark:
    given: argparse.Namespace
    cores: list[int]
    scratch: str
    cache: Path

    def warm_up(self, lane: int) -> None:
        """Runs a share of the small jobs. `measure` meets any failure again, and reports it."""
        pair = [self.cores[lane], self.cores[(lane + 1) % len(self.cores)]]
        for name in self.given.names[lane :: len(self.cores)]:
            with suppress(RunFailed, OSError):
                small = Job.prepare(self.given, name, SIZES[name].small_job, self.scratch)
                small.run("cpu", pair[:1])
                small.run("cpu", pair)

    def fastest(self, run: Callable[[], Figures]) -> Figures:
        reports: list[Figures] = []
        for _ in range(self.given.repeats + 2):
            compiled = set(self.cache.rglob("*.so"))
            report = run()
            if set(self.cache.rglob("*.so")) <= compiled:
                reports.append(report)
            if len(reports) == self.given.repeats:
                return min(reports, key=lambda report: report["seconds"])
        raise RunFailed("PoCL keeps compiling kernels")

    def slowest_copy(self, small: Job) -> Figures:
        with ThreadPoolExecutor(len(self.cores)) as pool:
            reports = pool.map(lambda core: small.run("cpu", [core]), self.cores)
            return max(reports, key=lambda report: report["seconds"])

    def measure(self, name: str) -> Figures:
        sizes = SIZES[name]
        with tempfile.TemporaryDirectory(dir=self.scratch) as folder:
            whole = Job.prepare(self.given, name, sizes.cpu, folder)
            small = Job.prepare(self.given, name, sizes.small_job, folder)
            copies = self.fastest(partial(self.slowest_copy, small))
            # The quickest runs come first, as they are the cheapest to discard.
            reports = {
                ranks: self.fastest(partial(whole.run, "cpu", self.cores[:ranks]))
                for ranks in reversed(self.given.ranks)
            }
        figures = figures_from(reports, copies["seconds"], sizes.small_work)
        return {"parameters": sizes.cpu, **figures}


def rank_counts(text: str) -> list[int]:
    return sorted({1, *map(int, text.split(","))})


def main() -> int:
    parser = make_parser(__doc__, "scaling.json")
    parser.add_argument(
        "--ranks", type=rank_counts, default="1,2,4,8,16", help="default: %(default)s"
    )
    parser.add_argument("--repeats", type=int, default=1)
    given = parse(parser)
    cores = usable_cores()
    if given.ranks[0] < 1 or given.ranks[-1] > len(cores):
        parser.error(f"each rank needs a core, so --ranks must be from 1 to {len(cores)} here")
    cores = cores[: given.ranks[-1]]

    # The cache holds programs, which /dev/shm often may not run.
    with (
        tempfile.TemporaryDirectory(dir=given.scratch) as scratch,
        tempfile.TemporaryDirectory() as new_cache,
    ):
        cache = Path(os.environ.setdefault("POCL_CACHE_DIR", new_cache))
        benchmark = Benchmark(given, cores, scratch, cache)
        with ThreadPoolExecutor(len(cores)) as pool:
            list(pool.map(benchmark.warm_up, range(len(cores))))
        speed_ups = [f"{ranks} ranks" for ranks in given.ranks[1:]]
        headings = ["1 rank, s", *speed_ups, "Limit", "Of limit", "ns/byte", "Busiest"]
        return tabulate(given, headings, benchmark.measure, cells)


if __name__ == "__main__":
    sys.exit(main())
