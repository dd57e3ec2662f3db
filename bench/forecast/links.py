"""Predicted against measured time, on links that the forecast has not seen. It needs root.

Two ranks run on two emulated hosts. The machine is calibrated over one link. For each other link,
the file is edited as a user would edit it: the difference in delay is added to the latency, and the
bandwidth is multiplied by the ratio of the rates. Kernel costs come from a run with no link, in
shared memory. A cell is predicted / measured seconds, and the error.
"""

import argparse
import copy
import json
import sys
import tempfile
from functools import partial
from pathlib import Path

from bench.examples.running import Figures, Job, execute, make_parser, parse, tabulate
from bench.examples.scaling import usable_cores
from bench.examples.sizes import SIZES
from bench.forecast.predicting import ForecastJob, comparison, error_of, middle, summary_of
from bench.link.emulated import Link, emulated_link

# The examples whose ranks meet often.
TALKERS = ["backprop", "bitonic", "cg", "heat", "hotspot", "kmeans", "lbm", "lu", "stencil3d"]

Speed = tuple[float, float]


def speed_of(text: str) -> Speed:
    delay_us, gbit = map(float, text.split(":"))
    return delay_us, gbit


def calibrate(given: argparse.Namespace, path: Path) -> Figures:
    with emulated_link(given.programs, *given.calibrate_on) as link:
        probe = [given.programs.resolve() / "dcl-calibrate", path, "cpu", "0", ""]
        execute(link.command(2, probe), given.timeout, {})
    machine = json.loads(path.read_text())
    print(f"The machine: {json.dumps(machine)}\n", flush=True)
    return machine


def edited(machine: Figures, calibrated: Speed, wanted: Speed) -> Figures:
    changed = copy.deepcopy(machine)
    link = changed["network"]["between_nodes"]
    link["latency_seconds"] += (wanted[0] - calibrated[0]) * 1e-6
    link["bytes_per_second"] *= wanted[1] / calibrated[1]
    return changed


def measure(
    given: argparse.Namespace, scratch: str, machines: dict[Speed, Path], name: str
) -> Figures:
    with tempfile.TemporaryDirectory(dir=scratch) as folder:
        prepared = Job.prepare(given, name, SIZES[name].small_job, folder)
        job = ForecastJob.of(prepared, given.fixed_plan)
        report = job.folder / "report.json"
        words = [job.program, *job.options("cpu", job.folder / "out.h5"), "--report", report]

        def run_over(link: Link) -> Figures:
            execute(link.command(2, words), given.timeout, {})
            return json.loads(report.read_text())

        # The first run fills the driver's cache.
        near = [job.run("cpu", usable_cores()[:2]) for _ in range(given.repeats + 1)]
        job.keep_costs(middle(near[1:]))
        pairs = []
        for speed, machine in machines.items():
            with emulated_link(given.programs, *speed) as link:
                measured = middle([run_over(link) for _ in range(given.repeats)])
            pairs.append((job.predict(2, machine), measured))
        return {"pairs": pairs}


def main() -> int:
    parser = make_parser(__doc__, "forecast_links.json")
    form = "DELAY_US:GBIT"
    parser.add_argument("--calibrate-on", type=speed_of, default="200:1", metavar=form)
    parser.add_argument("--link", type=speed_of, action="append", metavar=form, help="repeatable")
    parser.add_argument("--repeats", type=int, default=3, help="runs for each median")
    parser.add_argument("--fixed-plan", action="store_true")
    parser.set_defaults(names=TALKERS)
    given = parse(parser)
    speeds = given.link or [(50, 2), (500, 0.5), (1000, 0.25)]

    with tempfile.TemporaryDirectory(dir=given.scratch) as scratch:
        machine = calibrate(given, Path(scratch) / "calibrated.json")
        machines = {speed: Path(scratch) / f"machine{i}.json" for i, speed in enumerate(speeds)}
        for speed, path in machines.items():
            path.write_text(json.dumps(edited(machine, given.calibrate_on, speed)))
        status = tabulate(
            given,
            [f"{delay:g} µs, {gbit:g} Gbit/s" for delay, gbit in machines],
            partial(measure, given, scratch, machines),
            lambda figures: [comparison(*pair) for pair in figures["pairs"]],
        )
    results = json.loads(given.json.read_text()).values()
    if errors := [error_of(*pair) for one in results for pair in one.get("pairs", [])]:
        print(f"\n{summary_of(errors)}")
    return status


if __name__ == "__main__":
    sys.exit(main())
