"""Each example's speed-up on CPU ranks of one core each, beside this machine's limit.

Times are medians of the reports' `seconds`. With P the most ranks:

  speed-up   T(1) / T(ranks), where T is the time of the whole job.
  limit      P copies of the small job start at once, each a one-rank program on one of the same
             P cores, and the slowest takes t. Each does a fraction w of the whole job's work
             (1/16, unless sizes.py says otherwise), so at their rate the whole job would take
             t / (P w). The limit is T(1) P w / t, which on 16 cores is T(1) / t. The copies
             share caches and memory as ranks do, and send nothing. They wait for one another
             after building their kernels, so that all of them run at once.
  of limit   The speed-up on P ranks, divided by the limit. The copies and the P ranks take turns,
             and this is the median and the range over those pairs of runs.
  in step    The same, against copies that wait for one another before every launch. Where cores
             change speed from moment to moment, any program whose ranks exchange data between
             launches loses what these lose.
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

from bench.examples.running import (
    AS_WRITTEN,
    Figures,
    Job,
    RunFailed,
    make_parser,
    parse,
    spread,
    tabulate,
)
from bench.examples.sizes import SIZES

PACES = ("free", "in step")


def usable_cores() -> list[int]:
    """The allowed ones, with any second hardware threads last."""

    def is_second_thread(core: int) -> bool:
        siblings = Path(f"/sys/devices/system/cpu/cpu{core}/topology/thread_siblings_list")
        listed = siblings.read_text() if siblings.exists() else str(core)
        return int(listed.replace("-", ",").split(",")[0]) != core

    return sorted(os.sched_getaffinity(0), key=lambda core: (is_second_thread(core), core))


def middle(reports: list[Figures]) -> Figures:
    return sorted(reports, key=lambda report: report["seconds"])[(len(reports) - 1) // 2]


def figures_from(
    runs: dict[int, list[Figures]], copies: dict[str, list[Figures]], small_work: float
) -> Figures:
    most = max(runs)
    reports = {ranks: middle(runs[ranks]) for ranks in sorted(runs)}
    busy = [rank["busy_seconds"] for rank in reports[most]["per_rank"]]
    sent = reports[most]["bytes_sent"]
    return {
        "speed_up": {ranks: reports[1]["seconds"] / reports[ranks]["seconds"] for ranks in reports},
        "limit": reports[1]["seconds"] * most * small_work / middle(copies["free"])["seconds"],
        "of_limit": {
            pace: [
                copy["seconds"] / (most * small_work) / together["seconds"]
                for copy, together in zip(copies[pace], runs[most], strict=True)
            ]
            for pace in PACES
        },
        "busy_ns_per_byte": 1e9 * sum(busy) / sent if sent else None,
        "busiest": max(busy) * most / sum(busy),
        "slowest_copies": copies,
        "reports": reports,
    }


def cells(figures: Figures) -> list[str]:
    ratio = figures["busy_ns_per_byte"]
    return [
        f"{figures['reports'][1]['seconds']:.2f}",
        *(f"{value:.2f}" for ranks, value in figures["speed_up"].items() if ranks > 1),
        f"{figures['limit']:.2f}",
        *map(spread, figures["of_limit"].values()),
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

    def without_compiling(self, run: Callable[[], Figures]) -> Figures:
        for _ in range(3):
            compiled = set(self.cache.rglob("*.so"))
            report = run()
            if set(self.cache.rglob("*.so")) <= compiled:
                return report
        raise RunFailed("PoCL keeps compiling kernels")

    def slowest_copy(self, small: Job, pace: str) -> Figures:
        with (
            tempfile.NamedTemporaryFile(dir=self.scratch) as arrivals,
            ThreadPoolExecutor(len(self.cores)) as pool,
        ):
            arrivals.truncate(8)
            together = {
                "LD_PRELOAD": str(small.program.parent / "libstart_together.so"),
                "START_TOGETHER_FILE": arrivals.name,
                "START_TOGETHER_COUNT": str(len(self.cores)),
                "START_TOGETHER_PACE": pace,
            }
            reports = pool.map(lambda core: small.run("cpu", [core], together), self.cores)
            return max(reports, key=lambda report: report["seconds"])

    def measure(self, name: str) -> Figures:
        sizes = SIZES[name]
        *fewer, most = self.given.ranks
        runs: dict[int, list[Figures]] = {ranks: [] for ranks in self.given.ranks}
        copies: dict[str, list[Figures]] = {pace: [] for pace in PACES}
        with tempfile.TemporaryDirectory(dir=self.scratch) as folder:
            whole = Job.prepare(self.given, name, sizes.cpu, folder)
            small = Job.prepare(self.given, name, sizes.small_job, folder)
            # The quickest runs come first, as they are the cheapest to discard.
            for ranks in [most] * self.given.pairs + fewer[::-1] * self.given.repeats:
                for pace in PACES if ranks == most else ():
                    run = partial(self.slowest_copy, small, pace)
                    copies[pace].append(self.without_compiling(run))
                run = partial(whole.run, "cpu", self.cores[:ranks])
                runs[ranks].append(self.without_compiling(run))
        return {"parameters": sizes.cpu, **figures_from(runs, copies, sizes.small_work)}


def rank_counts(text: str) -> list[int]:
    return sorted({1, *map(int, text.split(","))})


def main() -> int:
    parser = make_parser(__doc__, "scaling.json")
    parser.add_argument(
        "--ranks", type=rank_counts, default="1,2,4,8,16", help="default: %(default)s"
    )
    parser.add_argument("--repeats", type=int, default=1, help="runs on fewer ranks than P")
    parser.add_argument("--pairs", type=int, default=5, help="runs of the copies and of P ranks")
    given = parse(parser)
    if given.pairs < 1:
        parser.error("it takes at least one pair")
    cores = usable_cores()
    if given.ranks[0] < 1 or given.ranks[-1] > len(cores):
        parser.error(f"each rank needs a core, so --ranks must be from 1 to {len(cores)} here")
    cores = cores[: given.ranks[-1]]
    # With vectors, several of these jobs would be too short to time on many ranks.
    os.environ.update(AS_WRITTEN)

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
        headings = ["1 rank, s", *speed_ups, "Limit", "Of limit", "In step", "ns/byte", "Busiest"]
        return tabulate(given, headings, benchmark.measure, cells)


if __name__ == "__main__":
    sys.exit(main())
