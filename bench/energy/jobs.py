"""Whole jobs on a GPU: the energy that `dcl plan --measure` predicts, and what a run measures."""

import argparse
import json
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor, wait
from pathlib import Path

from bench.energy.applications import GROUPS, PROGRAMS, prepare
from bench.examples.running import Figures, Job, execute, make_parser, parse, tabulate

KEYS = ("seconds", "watts", "joules")


def measure(given: argparse.Namespace, job: Job) -> Figures:
    asked = ["--plan", 1, "--machine", given.machine, "--measure", "--measure-for", 0.3, "--json"]
    command = ["mpirun", "-n", 1, job.program, *job.inputs(), "--devices", "gpu", *asked]
    forecast = json.loads(execute(command, job.timeout, {}))
    report = job.run("gpu")
    if report["joules"] is None:
        raise ValueError(report["energy"]["why_null"])
    return {
        "predicted": {key: forecast[key] for key in KEYS},
        "measured": {key: report[key] for key in KEYS},
    }


def cells(figures: Figures) -> list[str]:
    predicted, measured = figures["predicted"], figures["measured"]
    return [f"{measured[key]:.3g}, {predicted[key] / measured[key] - 1:+.1%}" for key in KEYS]


def main() -> int:
    parser = make_parser(__doc__, "jobs.json")
    parser.add_argument("--machine", type=Path, required=True, help="from `dcl calibrate` here")
    parser.set_defaults(repeats=1)
    given = parse(parser, PROGRAMS)
    values = dict(GROUPS["held_out"])
    with tempfile.TemporaryDirectory(dir=given.scratch) as scratch, ThreadPoolExecutor() as pool:
        jobs = {n: pool.submit(prepare, given, n, values[n], scratch) for n in given.names}
        wait(jobs.values())
        headings = [f"Measured {key}, and the forecast's error" for key in KEYS]
        return tabulate(given, headings, lambda name: measure(given, jobs[name].result()), cells)


if __name__ == "__main__":
    sys.exit(main())
