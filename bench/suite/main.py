"""The scheduling benchmarks. bench/suite/README.md describes them."""

import argparse
import tempfile
from pathlib import Path

from bench.suite import balance, knobs, priority
from bench.suite.running import Runner


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("programs", type=Path, help="the folder that `bench/run build` fills")
    parser.add_argument("part", choices=["balance", "knobs", "priority"])
    parser.add_argument("--ranks", type=int, default=2, help="for balance and knobs")
    parser.add_argument("--devices", choices=["cpu", "gpu"], default="cpu")
    parser.add_argument("--repeats", type=int, default=5)
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        runner = Runner(given.programs.resolve(), Path(folder), given.devices)
        if given.part == "priority":
            priority.measure(runner, given.repeats)
        else:
            part = balance if given.part == "balance" else knobs
            part.measure(runner, given.ranks, given.repeats)


if __name__ == "__main__":
    main()
