"""Times a job whose reads are guarded, against the same job with a clause that is proved."""

import argparse
import sys
import tempfile
from pathlib import Path

from bench.suite.running import Runner, spread

REACTIONS = (0, 30)


def compare(runner: Runner, reactions: int, given: argparse.Namespace) -> None:
    seconds: dict[str, list[float]] = {"covered": [], "guarded": []}
    results = set()
    for repeat in range(-1, given.repeats):
        for name in sorted(seconds, reverse=repeat % 2 == 1):
            words = [f"{name}_{reactions}", "--fixed-plan"]
            report, sums = runner.run(given.ranks, words, {"n": given.n, "steps": given.steps})
            if not any(
                name in one["clauses"] for one in report["pointers"] if one["pointer"] == "from"
            ):
                sys.exit(f"error: 'from' is not {name}")
            results.add((sums, report["bytes_sent"]))
            # The first runs fill the driver's cache.
            if repeat >= 0:
                seconds[name].append(report["seconds"])
    if len(results) > 1:
        sys.exit(f"error: the sums or the bytes differ: {results}")
    ratios = [a / b for a, b in zip(seconds["guarded"], seconds["covered"], strict=True)]
    step = spread([1e6 * one / given.steps for one in seconds["covered"]], 0)
    print(f"| {reactions} | {step} | {spread(ratios)} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("programs", type=Path)
    parser.add_argument("--ranks", type=int, default=2)
    parser.add_argument("--devices", choices=["cpu", "gpu"], default="cpu")
    parser.add_argument("--n", type=int, default=2048)
    parser.add_argument("--steps", type=int, default=20)
    parser.add_argument("--repeats", type=int, default=5)
    given = parser.parse_args()
    print("| Reactions | Covered, µs a step | Guarded time / covered |\n|---:|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        for reactions in REACTIONS:
            compare(Runner(given.programs, Path(folder), given.devices), reactions, given)


if __name__ == "__main__":
    main()
