"""Tunes each example, and times it with and without the winners.

tuning s     The whole of `dcl tune`, with its start.
winners      The forms that the tuned run took, and the untuned one did not.
gain         Untuned over tuned seconds: the median of alternating pairs, and their range.
"""

import argparse
import sys
import tempfile
import time

from bench.examples import running
from bench.examples.sizes import SIZES


def forms_in(report: running.Figures) -> set[str]:
    return {
        f"{used['kernel']}: width {used['width']}"
        + (f", unroll {used['unroll']}" if used["unroll"] else "")
        + (f", local {' by '.join(map(str, used['local']))}" if used["local"] else "")
        for used in report["variants"]
    }


def measure(given: argparse.Namespace, name: str) -> running.Figures:
    with tempfile.TemporaryDirectory(dir=given.scratch) as scratch:
        job = running.Job.prepare(given, name, getattr(SIZES[name], given.devices), scratch)
        rule = ["--relax-bits"] * given.relax_bits
        history = ["--history", f"{job.folder}/history.sqlite"]
        start = time.perf_counter()
        tune = [job.program, *job.inputs(), "--devices", given.devices, "--tune-for", given.seconds]
        said = running.execute(["mpirun", "-n", 1, *tune, *rule, *history], given.timeout, {})
        seconds = time.perf_counter() - start

        def pair() -> list[running.Figures]:
            return [job.run(given.devices, extra=options) for options in (rule, rule + history)]

        # PoCL compiles in the first launch, and a GPU's driver before the clock starts.
        if given.devices == "cpu":
            pair()
        untuned, tuned = zip(*(pair() for _ in range(given.repeats)), strict=True)
    return {
        "said": said,
        "seconds": seconds,
        "winners": sorted(forms_in(tuned[0]) - forms_in(untuned[0])),
        "untuned": [report["seconds"] for report in untuned],
        "tuned": [report["seconds"] for report in tuned],
    }


def cells(figures: running.Figures) -> list[str]:
    gain = running.spread(running.ratios_of(figures["untuned"], figures["tuned"]))
    return [f"{figures['seconds']:.1f}", "; ".join(figures["winners"]), gain]


def main() -> int:
    parser = running.make_parser(__doc__, "tuning.json")
    parser.add_argument("--devices", choices=["cpu", "gpu"], default="cpu")
    parser.add_argument("--seconds", type=float, default=50, help="as in --tune-for")
    parser.add_argument("--relax-bits", action="store_true")
    parser.add_argument("--repeats", type=int, default=3)
    given = running.parse(parser)
    headings = ["tuning s", "winners", "gain"]
    return running.tabulate(given, headings, lambda name: measure(given, name), cells)


if __name__ == "__main__":
    sys.exit(main())
