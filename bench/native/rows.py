"""The rows of the table. Each is prepared alongside the others, and then timed alone."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import chain
from pathlib import Path
from typing import Protocol

import h5py
import numpy as np

from bench.comparison import Timing
from bench.examples.running import Figures, RunFailed
from bench.examples.sizes import SIZES
from bench.native.sides import Launch, Sides
from bench.native.workloads import CG, HEAT, MOMENTS, SHIELDING, TRANSPOSE, WAVE, Workload
from examples.support import catalogue
from examples.support.catalogue import Parameters


@dataclass(frozen=True)
class Measured:
    dcl: list[Timing]
    others: dict[str, list[Timing]]
    # How the results compare, if that is only known once they are timed.
    verdict: str = ""
    # That of dcl's last long run.
    report: Figures = field(default_factory=dict)


class Row(Protocol):
    def prepare(self, sides: Sides, folder: Path) -> str:
        """Writes the inputs, and says how the two sides' results compare on a small case."""

    def measure(self, sides: Sides, folder: Path, repeats: int) -> Measured: ...


def settings(parameters: Parameters) -> list[object]:
    return [word for name, value in parameters.items() for word in ("--set", f"{name}={value}")]


def compare_outputs(first: Path, second: Path) -> str:
    with h5py.File(first) as one, h5py.File(second) as other:
        for name in one:
            if np.asarray(one[name]).tobytes() != np.asarray(other[name]).tobytes():
                return f"{name} DIFFERS"
    return "same bits"


@dataclass(frozen=True)
class Stepping:
    """A job whose steady step is the difference between a run of `many` steps and one of `few`."""

    work: Workload
    n: int
    # Zero is for a job of one launch, which is timed by its device.
    few: int
    many: int
    launch: Launch = field(default_factory=Launch)

    def options(self, folder: Path, n: int, steps: int) -> list[object]:
        given = ["--input", folder / f"{n}.h5"] if self.work.inputs else []
        return [*settings(self.work.parameters(n, steps)), *given]

    def run_small_case(self, sides: Sides, folder: Path, launch: Launch, output: Path) -> None:
        options = self.options(folder, *self.work.small_case)
        # A benchmark's own spec stores its result only on request.
        keep = ["--set", "keep=1"] if self.work.job.endswith("_bench") else []
        sides.run_job(self.work.job, launch, [*options, *keep], output)

    def timings(
        self, sides: Sides, folder: Path, launch: Launch
    ) -> Iterator[tuple[Timing, Figures]]:
        """A repeat each time that it is asked. Two long runs share a short one, to save starts."""

        def run(steps: int) -> Figures:
            return sides.run_job(self.work.job, launch, self.options(folder, self.n, steps))

        while self.few == 0:
            only = run(self.many)
            yield Timing(only["seconds"], only["per_rank"][0]["busy_seconds"] / self.many), only
        while True:
            # The first run may fill the driver's caches, which in a short one would flatter dcl.
            first, short = run(self.many), run(self.few)
            for long in chain([first], map(run, [self.many])):
                step = (long["seconds"] - short["seconds"]) / (self.many - self.few)
                if step <= 0:
                    raise RunFailed("a long run was as quick as a short one")
                yield Timing(long["seconds"], step), long


class AgainstCuda(Stepping):
    def run_baseline(
        self, sides: Sides, folder: Path, n: int, steps: int, repeats: int, *more: object
    ) -> dict[str, list[Timing]]:
        options: Sequence[object] = [
            *("--n", n, "--input", folder / f"{n}.raw"),
            *("--route", self.launch.route, "--example", self.work.job, *more),
        ]
        return sides.run_baseline(self.work.baseline, self.launch, options, steps, repeats)

    def prepare(self, sides: Sides, folder: Path) -> str:
        for n, steps in (self.work.small_case, (self.n, self.many)) if self.work.inputs else ():
            self.work.write_input(n, steps, folder / f"{n}.h5")
        self.run_small_case(sides, folder, self.launch, folder / "dcl.h5")
        with h5py.File(folder / "dcl.h5") as file:
            expected = np.asarray(file[self.work.dataset])
        variants = self.run_baseline(sides, folder, *self.work.small_case, 1, "--output", folder)
        for variant in (name.split()[0] for name in variants):
            if not self.work.agrees((folder / variant).read_bytes(), expected):
                return f"{variant} DIFFERS"
        return f"within {self.work.tolerance:g}" if self.work.tolerance else "same bits"

    def measure(self, sides: Sides, folder: Path, repeats: int) -> Measured:
        # The baseline repeats within one start, between the job's first repeat and the others.
        job = self.timings(sides, folder, self.launch)
        runs = [next(job)]
        others = self.run_baseline(sides, folder, self.n, self.many, repeats)
        runs += [next(job) for _ in range(repeats - 1)]
        return Measured([timing for timing, _ in runs], others, report=runs[-1][1])


class AgainstOneWorker(Stepping):
    def prepare(self, sides: Sides, folder: Path) -> str:
        self.run_small_case(sides, folder, Launch(), folder / "one.h5")
        self.run_small_case(sides, folder, self.launch, folder / "several.h5")
        return compare_outputs(folder / "one.h5", folder / "several.h5")

    def measure(self, sides: Sides, folder: Path, repeats: int) -> Measured:
        runs: dict[Launch, list[tuple[Timing, Figures]]] = {Launch(): [], self.launch: []}
        jobs = {launch: self.timings(sides, folder, launch) for launch in runs}
        for repeat in range(repeats):
            for launch in list(runs)[:: (-1) ** repeat]:
                runs[launch].append(next(jobs[launch]))
        one, several = ([timing for timing, _ in timed] for timed in runs.values())
        return Measured(several, {"one worker": one}, report=runs[self.launch][-1][1])


@dataclass(frozen=True)
class AgainstOpenCl:
    """An example's whole run on each back end, which has no steady step."""

    example: str
    parameters: Parameters

    def prepare(self, sides: Sides, folder: Path) -> str:
        catalogue.write_input(catalogue.load(self.example), self.parameters, folder / "input.h5")
        return ""

    def measure(self, sides: Sides, folder: Path, repeats: int) -> Measured:
        options = [*settings(self.parameters), "--input", folder / "input.h5"]
        reports: dict[str, list[Figures]] = {"opencl": [], "cuda": []}
        for repeat in range(repeats):
            for name in list(reports)[:: (-1) ** repeat]:
                launch, output = Launch(backend=name), folder / f"{name}.h5"
                reports[name].append(sides.run_job(self.example, launch, options, output))
        opencl, cuda = ([Timing(one["seconds"], 0) for one in runs] for runs in reports.values())
        verdict = compare_outputs(folder / "opencl.h5", folder / "cuda.h5")
        return Measured(cuda, {"OpenCL back end": opencl}, verdict, reports["cuda"][-1])


EXAMPLE_SIZES: dict[str, Parameters] = {name: sizes.gpu for name, sizes in SIZES.items()} | {
    "moments": MOMENTS.parameters(4000, 16384),
    "shielding": SHIELDING.parameters(50, 512),
    "wave": WAVE.parameters(4096, 3000),
}

ROWS: dict[str, Row] = {
    "heat-128": AgainstCuda(HEAT, 128, 20_000, 150_000),
    "heat-512": AgainstCuda(HEAT, 512, 20_000, 150_000),
    "heat-16384": AgainstCuda(HEAT, 16384, 700, 1500),
    "transpose-peer": AgainstCuda(TRANSPOSE, 8192, 150, 600, Launch(2, "peer")),
    "transpose-mpi": AgainstCuda(TRANSPOSE, 8192, 100, 400, Launch(2, "mpi")),
    "transpose-staged": AgainstCuda(TRANSPOSE, 8192, 10, 40, Launch(2, "staged")),
    "workers-16384": AgainstOneWorker(HEAT, 16384, 700, 1500, Launch(workers=4)),
    "workers-2048": AgainstOneWorker(HEAT, 2048, 4000, 24_000, Launch(workers=4)),
    "cg-1e5": AgainstCuda(CG, 316**2, 1000, 6000),
    "cg-1e7": AgainstCuda(CG, 3162**2, 400, 2000),
    "own-moments": AgainstCuda(MOMENTS, 4000, 0, 16384),
    "own-shielding": AgainstCuda(SHIELDING, 50, 16, 512),
    "own-wave": AgainstCuda(WAVE, 4096, 800, 3800),
    **{f"example-{name}": AgainstOpenCl(name, size) for name, size in EXAMPLE_SIZES.items()},
}
QUICK = ["heat-*", "transpose-peer", "workers-*", "cg-1e5", "own-wave", "example-lbm", "example-cg"]
