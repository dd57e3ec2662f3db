"""Predicted against measured time, on numbers of ranks that the forecast has not seen.

Each rank has one core. The machine is calibrated on all the cores, and each example's kernel costs
come from one run on --costs-on ranks. A cell is predicted / measured seconds, and the error.

  ns/byte    The predicted compute-to-transfer ratio on the most ranks.
  scaling    The measured speed-up from the fewest ranks to the most, over the gain in ranks.

The last line says how well the ratio alone puts the examples in the order of their scaling.
"""

import argparse
import json
import math
import os
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

from bench.examples.running import Figures, Job, execute, make_parser, parse, tabulate
from bench.examples.scaling import Benchmark, usable_cores
from bench.examples.sizes import SIZES
from bench.forecast.predicting import (
    ForecastJob,
    comparison,
    error_of,
    middle,
    rank_correlation,
    summary_of,
)


def calibrate(given: argparse.Namespace, cores: list[int], path: Path) -> None:
    command: list[object] = ["mpirun"]
    for core in cores:
        probe = [given.programs.resolve() / "dcl-calibrate", path, "cpu", "0", ""]
        command += ["-n", 1, "taskset", "-c", core, *probe, ":"]
    execute(command[:-1], given.timeout, {})
    machine = json.loads(path.read_text())
    machine["device"]["units_per_rank"] = 1
    path.write_text(json.dumps(machine))
    print(f"The machine: {json.dumps(machine)}\n", flush=True)


def measure(benchmark: Benchmark, machine: Path, name: str) -> Figures:
    given = benchmark.given
    parameters = SIZES[name].small_job if given.small else SIZES[name].cpu
    with tempfile.TemporaryDirectory(dir=benchmark.scratch) as folder:
        job = ForecastJob.of(Job.prepare(given, name, parameters, folder), given.fixed_plan)

        def run(ranks: int) -> Figures:
            once = partial(job.run, "cpu", benchmark.cores[:ranks])
            return middle([benchmark.without_compiling(once) for _ in range(given.repeats)])

        # The quickest runs come first, as they are the cheapest to discard.
        measured = {ranks: run(ranks) for ranks in reversed(given.ranks)}
        job.keep_costs(run(given.costs_on))
        with ThreadPoolExecutor() as pool:
            predicted = list(pool.map(partial(job.predict, machine=machine), given.ranks))
    fewest, most = given.ranks[0], given.ranks[-1]
    return {
        "pairs": list(zip(predicted, (measured[ranks] for ranks in given.ranks), strict=True)),
        "ratio": predicted[-1]["compute_to_transfer"]["seconds_per_byte"],
        "scaling": measured[fewest]["seconds"] * fewest / (measured[most]["seconds"] * most),
    }


def cells(figures: Figures) -> list[str]:
    ratio = "none sent" if figures["ratio"] is None else f"{figures['ratio'] * 1e9:,.1f}"
    return [*(comparison(*pair) for pair in figures["pairs"]), ratio, f"{figures['scaling']:.2f}"]


def conclude(given: argparse.Namespace) -> None:
    results = [one for one in json.loads(given.json.read_text()).values() if "error" not in one]
    if results:
        print(f"\n{summary_of([error_of(*pair) for one in results for pair in one['pairs']])}")
    if len(results) > 2 and len(given.ranks) > 1:
        scaling = [one["scaling"] for one in results]
        by_ratio = rank_correlation([one["ratio"] or math.inf for one in results], scaling)
        gains = [one["pairs"][0][0]["seconds"] / one["pairs"][-1][0]["seconds"] for one in results]
        print(
            f"Rank correlation with the scaling of {len(results)} examples: {by_ratio:.2f} for the "
            f"ratio alone, and {rank_correlation(gains, scaling):.2f} for the whole forecast."
        )


def main() -> int:
    parser = make_parser(__doc__, "forecast_ranks.json")
    parser.add_argument(
        "--ranks",
        type=lambda text: sorted(set(map(int, text.split(",")))),
        default="3,8,12",
        help="default: %(default)s",
    )
    parser.add_argument("--costs-on", type=int, default=4, help="default: %(default)s")
    parser.add_argument("--repeats", type=int, default=1, help="runs for each median")
    parser.add_argument("--small", action="store_true", help="a sixteenth of the work")
    parser.add_argument("--fixed-plan", action="store_true")
    given = parse(parser)
    cores = usable_cores()
    if not all(1 <= ranks <= len(cores) for ranks in [*given.ranks, given.costs_on]):
        parser.error(f"each rank needs a core, so ranks must be from 1 to {len(cores)} here")
    if given.costs_on in given.ranks:
        parser.error("--costs-on must not be one of --ranks")

    # The cache holds programs, which /dev/shm often may not run.
    with (
        tempfile.TemporaryDirectory(dir=given.scratch) as scratch,
        tempfile.TemporaryDirectory() as new_cache,
    ):
        cache = Path(os.environ.setdefault("POCL_CACHE_DIR", new_cache))
        benchmark = Benchmark(given, cores, scratch, cache)
        with ThreadPoolExecutor(len(cores)) as pool:
            list(pool.map(benchmark.warm_up, range(len(cores))))
        machine = Path(scratch) / "machine.json"
        calibrate(given, cores, machine)
        headings = [*(f"{ranks} ranks" for ranks in given.ranks), "ns/byte", "Scaling"]
        status = tabulate(given, headings, partial(measure, benchmark, machine), cells)
    conclude(given)
    return status


if __name__ == "__main__":
    sys.exit(main())
