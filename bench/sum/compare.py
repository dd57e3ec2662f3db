"""Times `sum` of doubles on one rank, against a kernel that only reads them."""

import argparse
import json
import tempfile
from functools import partial
from pathlib import Path

from bench.comparison import measure, show
from bench.examples.running import execute


def seconds(given: argparse.Namespace, exact: bool, steps: int) -> float:
    with tempfile.TemporaryDirectory() as folder:
        report = Path(folder) / "report.json"
        sizes = ["--set", f"n={given.n}", "--set", f"steps={steps}", "--set", f"exact={exact:d}"]
        job = [given.program, *sizes, "--devices", given.devices, "--report", report]
        execute(["mpirun", "-n", 1, *job], 300, {})
        return float(json.loads(report.read_text())["seconds"])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", help="built from sum_bench.dcl")
    parser.add_argument("--n", type=int, default=1 << 26)
    parser.add_argument("--steps", type=int, default=50)
    parser.add_argument("--devices", choices=["cpu", "gpu"], default="cpu")
    parser.add_argument("--repeats", type=int, default=3)
    given = parser.parse_args()

    speeds: dict[bool, list[float]] = {True: [], False: []}
    for exact in speeds:
        # Fills the driver's cache of compiled kernels.
        seconds(given, exact, 1)
    for _ in range(given.repeats):
        for exact, found in speeds.items():
            timing = measure(partial(seconds, given, exact), given.steps)
            found.append(8e-9 * given.n / timing.per_step)
    show("sum, GB/s", speeds[True], 1)
    show("only reading, GB/s", speeds[False], 1)
    show("ratio", [a / b for a, b in zip(speeds[True], speeds[False], strict=True)], 3)


if __name__ == "__main__":
    main()
