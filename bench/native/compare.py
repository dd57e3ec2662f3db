"""Times dcl's CUDA back end against CUDA and MPI by hand, and against the OpenCL back end.

A speed is the other side's time divided by dcl's, so above 1 dcl is faster. It is the median of the
repeats, with their range. A row that fails is reported, and the others go on.
"""

import argparse
import json
import shlex
import shutil
import statistics
import sys
import tempfile
import time
from concurrent.futures import Future, ProcessPoolExecutor, wait
from dataclasses import asdict
from fnmatch import fnmatch
from pathlib import Path

from bench.comparison import Timing
from bench.examples.running import Figures, ratios_of, spread
from bench.native.rows import QUICK, ROWS, AgainstOpenCl, Measured
from bench.native.sides import Sides

HEADINGS = ["Row", "Against", "Its step, µs", "dcl's, µs", "Speed", "Its run, s", "dcl's, s"]
HEADINGS += ["Speed of the run", "Results"]


def read_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__, epilog=f"Rows: {' '.join(ROWS)}")
    parser.add_argument("programs", type=Path, help="the folder that bench/native/build fills")
    parser.add_argument("rows", nargs="*", metavar="ROW", help="names or patterns (default: all)")
    parser.add_argument("--quick", action="store_true", help=f"once each: {' '.join(QUICK)}")
    parser.add_argument("--repeats", type=int, help="default: 2, and 1 for the examples")
    parser.add_argument("--env", action="append", default=[], help="NAME=VALUE, for dcl's side")
    parser.add_argument("--dcl-options", type=shlex.split, default=[], help="for the job, quoted")
    parser.add_argument("--devices", choices=["gpu", "cpu"], default="gpu")
    parser.add_argument("--json", type=Path, help="a file for all timings, with dcl's reports")
    parser.add_argument("--scratch", default="/dev/shm", help="for files (default: %(default)s)")
    parser.add_argument("--timeout", type=float, default=20, help="seconds for one run")
    given = parser.parse_intermixed_args()
    patterns = given.rows or (QUICK if given.quick else ["*"])
    for pattern in patterns:
        if not any(fnmatch(name, pattern) for name in ROWS):
            parser.error(f"no row matches {pattern}; choose from {', '.join(ROWS)}")
    if given.repeats is not None and given.repeats < 1:
        parser.error("it takes at least one repeat")
    if any("=" not in setting for setting in given.env):
        parser.error("--env takes NAME=VALUE")
    given.rows = [name for name in ROWS if any(fnmatch(name, pattern) for pattern in patterns)]
    return given


def show(*cells: str) -> None:
    print(f"| {' | '.join(cells)} |", flush=True)


def compared(other: list[float], dcl: list[float], digits: int) -> list[str]:
    if min(dcl) == 0:
        return ["", "", ""]
    speeds = ratios_of(other, dcl)
    times = [f"{statistics.median(side):.{digits}f}" for side in (other, dcl)]
    return [*times, spread(speeds, 3) if len(speeds) > 1 else f"{speeds[0]:.3f}"]


def cells(other: list[Timing], dcl: list[Timing]) -> list[str]:
    steps = ([1e6 * timing.per_step for timing in side] for side in (other, dcl))
    runs = ([timing.whole for timing in side] for side in (other, dcl))
    return [*compared(next(steps), next(steps), 3), *compared(next(runs), next(runs), 3)]


def prepare_row(name: str, sides: Sides) -> str:
    (sides.scratch / name).mkdir()
    return ROWS[name].prepare(sides, sides.scratch / name)


def time_row(name: str, sides: Sides, repeats: int, prepared: "Future[str]") -> Figures:
    """A row whose small case failed is not timed, since it would most likely fail as slowly."""
    try:
        verdict = prepared.result()
        measured: Measured = ROWS[name].measure(sides, sides.scratch / name, repeats)
    except Exception as error:
        show(name, "FAILED", *[""] * (len(HEADINGS) - 2))
        print(f"{name}: {str(error)[:1000]}", file=sys.stderr, flush=True)
        return {"error": str(error)}
    verdict = verdict or measured.verdict
    for other, timings in measured.others.items():
        show(name, other, *cells(timings, measured.dcl), verdict)
    return asdict(measured) | {"verdict": verdict}


def main() -> int:
    given = read_options()
    environment = dict(setting.split("=", 1) for setting in given.env)
    results: dict[str, Figures] = {}
    start = time.monotonic()
    with tempfile.TemporaryDirectory(dir=given.scratch) as scratch:
        programs, folder = given.programs.resolve(), Path(scratch)
        sides = Sides(
            programs, folder, given.timeout, given.devices, environment, given.dcl_options
        )
        with ProcessPoolExecutor() as pool:
            prepared = {name: pool.submit(prepare_row, name, sides) for name in given.rows}
            wait(prepared.values())
        print(f"Inputs and small cases took {time.monotonic() - start:.0f} s.\n")
        show(*HEADINGS)
        print("|---|---|" + "---:|" * (len(HEADINGS) - 3) + "---|")
        for name in given.rows:
            usual = 1 if given.quick or isinstance(ROWS[name], AgainstOpenCl) else 2
            results[name] = time_row(name, sides, given.repeats or usual, prepared[name])
            shutil.rmtree(folder / name)
            if given.json:
                given.json.write_text(json.dumps(results) + "\n")
    print(f"\nThe table took {time.monotonic() - start:.0f} s.")
    return int(any("error" in row or "DIFFERS" in row["verdict"] for row in results.values()))


if __name__ == "__main__":
    sys.exit(main())
