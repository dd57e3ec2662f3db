"""Times `--devices all` against the GPU alone and the CPU alone, from tiny jobs to large ones.

GPU s, CPU s   With --relax-bits, which `all` implies. These runs also fill the history.
all took       The GPU's share of the first and of the last decision.
speed          That of `all` over the faster fixed choice: the rounds' median and range.
under load     The same while a second job saturates the device that the fixed choice takes.
"""

import argparse
import contextlib
import dataclasses
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator

from bench.examples import running
from examples.support.catalogue import Parameters

CASES: dict[str, tuple[str, Parameters]] = {
    "heat-tiny": ("heat", {"n": 32, "steps": 20000}),
    "heat-small": ("heat", {"n": 512, "steps": 8000}),
    "heat-large": ("heat", {"n": 2048, "steps": 3000}),
    "nbody-tiny": ("nbody", {"n": 128, "steps": 5000}),
    "nbody-large": ("nbody", {"n": 8192, "steps": 200}),
    "cg-tiny": ("cg", {"n": 32**2, "tolerance": 0, "most_iterations": 600}),
    "cg-small": ("cg", {"n": 128**2, "tolerance": 0, "most_iterations": 800}),
}
COMPETITORS: dict[str, Parameters] = {
    "gpu": {"n": 1 << 17, "steps": 10**6},
    "cpu": {"n": 1 << 15, "steps": 10**6},
}


@contextlib.contextmanager
def competing(given: argparse.Namespace, devices: str, scratch: str) -> Iterator[None]:
    job = running.Job.prepare(given, "nbody", COMPETITORS[devices], scratch)
    command = ["mpirun", "-n", 1, job.program, *job.options(devices, job.folder / "never.h5")]
    with subprocess.Popen(
        [*map(str, command), "--quiet"],
        env=running.environment_with({"OMPI_MCA_orte_tmpdir_base": str(job.folder)}),
        stdin=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
    ) as process:
        try:
            time.sleep(given.head_start)
            yield
            if process.poll() is not None:
                raise running.RunFailed("the competing job ended early")
        finally:
            process.terminate()


@dataclasses.dataclass
class Case:
    job: running.Job
    reports: dict[str, list[running.Figures]] = dataclasses.field(default_factory=dict)

    def run(self, devices: str, under: str) -> None:
        options = ["--relax-bits", "--history", self.job.folder / "history.sqlite"]
        self.reports.setdefault(under, []).append(self.job.run(devices, extra=options))

    def seconds(self, under: str) -> list[float]:
        return [report["seconds"] for report in self.reports[under]]

    def best(self) -> str:
        return min(["gpu", "cpu"], key=lambda devices: statistics.median(self.seconds(devices)))

    def cells(self, fixed: str, chosen: str) -> list[str]:
        decisions = self.reports[chosen][-1]["dispatch"]
        gpu = self.reports["gpu"][0]["per_rank"][0]["devices"][0]
        shares = [
            sum(part["share"] for part in made["shares"] if part["device"] == gpu)
            for made in (decisions[0], decisions[-1])
        ]
        ratios = running.ratios_of(self.seconds(fixed), self.seconds(chosen))
        return [f"{shares[0]:.2f}, {shares[1]:.2f}", running.spread(ratios)]


def main() -> int:
    parser = running.make_parser(__doc__, "dispatch.json")
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--loaded-repeats", type=int, default=3)
    parser.add_argument("--head-start", type=float, default=3, help="the competitor's, in seconds")
    given = running.parse(parser, CASES)
    with tempfile.TemporaryDirectory(dir=given.scratch) as scratch:
        cases = {n: Case(running.Job.prepare(given, *CASES[n], scratch)) for n in given.names}

        def unloaded(name: str) -> running.Figures:
            case = cases[name]
            for devices in ("cpu", "gpu"):
                case.run(devices, "warming")
            for _ in range(given.repeats):
                for devices in ("gpu", "cpu", "all"):
                    case.run(devices, devices)
            times = [f"{statistics.median(case.seconds(side)):.3f}" for side in ("gpu", "cpu")]
            return {"cells": times + case.cells(case.best(), "all"), "reports": case.reports}

        failed = running.tabulate(
            given, ["GPU s", "CPU s", "all took", "speed"], unloaded, lambda f: f["cells"]
        )

        def loaded(name: str) -> running.Figures:
            case = cases[name]
            for _ in range(given.loaded_repeats):
                case.run(case.best(), "fixed, loaded")
                case.run("all", "all, loaded")
            fixed = f"{statistics.median(case.seconds('fixed, loaded')):.3f}"
            return {"cells": [fixed, *case.cells("fixed, loaded", "all, loaded")], **case.reports}

        for devices in () if failed else COMPETITORS:
            print(f"\nWith the {devices.upper()} saturated:\n")
            own = argparse.Namespace(
                names=[name for name, case in cases.items() if case.best() == devices],
                json=given.json.with_suffix(f".{devices}.json"),
            )
            with competing(given, devices, scratch):
                failed |= running.tabulate(
                    own, ["fixed s", "all took", "under load"], loaded, lambda f: f["cells"]
                )
    return failed


if __name__ == "__main__":
    sys.exit(main())
