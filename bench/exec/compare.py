"""An example's plain host program under `dcl exec`, against its spec and against itself alone."""

import argparse
import json
import os
import re
import subprocess
import sys
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import h5py
import numpy as np

from bench.comparison import ROOT, Timing, few_of, measure, show

SIZES = {"heat": (4096, 1000), "nbody": (8192, 300)}


@dataclass(frozen=True)
class Sides:
    build: Path
    example: str
    ranks: int
    devices: str
    folder: Path

    def run(self, before: list[object], job: list[object], steps: int) -> str:
        files = ["--input", self.folder / "input.h5", "--output", self.folder / "output.h5"]
        words = [*before, *job, *files, "--set", f"steps={steps}"]
        env = os.environ | {"DCL_HISTORY": "none"}
        return subprocess.check_output([str(word) for word in words], env=env, text=True)

    def options(self, *more: str) -> list[object]:
        report = ["--report", self.folder / "report.json", "--quiet"]
        return ["-n", self.ranks, "--devices", self.devices, *report, *more]

    def report(self, key: str) -> float:
        return float(json.loads((self.folder / "report.json").read_text())[key])

    def plain(self, before: list[object], steps: int) -> float:
        """By the program's own clock, so with its reading and writing of files."""
        program = self.build / "examples" / f"{self.example}_plain"
        printed = self.run(before, [program, "--devices", self.devices], steps)
        return float(re.findall(r"seconds (\S+)", printed)[-1])

    def alone(self, steps: int) -> float:
        return self.plain([], steps)

    def executed(self, steps: int, *more: str) -> float:
        return self.plain([self.build / "bin/dcl", "exec", *self.options(*more), "--"], steps)

    def spec(self, steps: int, *more: str) -> float:
        spec = ROOT / "examples" / self.example / f"{self.example}.dcl"
        self.run([self.build / "bin/dcl", "run", spec], self.options(*more), steps)
        return self.report("seconds")

    def result(self) -> list[bytes]:
        with h5py.File(self.folder / "output.h5") as file:
            return [np.asarray(dataset).tobytes() for dataset in file.values()]


def write_input(sides: Sides, n: int) -> None:
    random = np.random.default_rng(1)
    shapes = {"u": (n, n)} if sides.example == "heat" else {"position": (n, 4), "velocity": (n, 4)}
    with h5py.File(sides.folder / "input.h5", "w") as file:
        file.update({name: random.random(shape, dtype="f4") for name, shape in shapes.items()})


def check(sides: Sides, steps: int) -> None:
    sides.spec(steps, "--fixed-plan")
    sent, expected = sides.report("bytes_sent"), sides.result()
    sides.executed(steps, "--fixed-plan")
    if sides.result() != expected:
        sys.exit("error: the host program and the spec give different bits")
    print(
        f"The same bits. Bytes sent: {sides.report('bytes_sent'):.0f}, and {sent:.0f} by the spec"
    )


def time_in_turns(sides: Sides, steps: int, repeats: int) -> None:
    runs: dict[str, Callable[[int], float]] = {"exec": sides.executed, "the spec": sides.spec}
    if sides.ranks == 1:
        runs["the program alone"] = sides.alone
    for run in runs.values():
        run(steps)
    timings: dict[str, list[Timing]] = {name: [] for name in runs}
    for repeat in range(repeats):
        for name in sorted(runs, reverse=repeat % 2 == 1):
            timings[name].append(measure(runs[name], steps))
    own = timings.pop("exec")
    show("exec, µs per step", [1e6 * timing.per_step for timing in own], 1)
    for name, others in timings.items():
        pairs = list(zip(others, own, strict=True))
        show(f"speed / {name}, per step", [o.per_step / e.per_step for o, e in pairs], 3)
        show(f"speed / {name}, whole run", [o.whole / e.whole for o, e in pairs], 3)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path, help="the build folder")
    parser.add_argument("example", choices=SIZES)
    parser.add_argument("--ranks", type=int, default=2)
    parser.add_argument("--devices", choices=["cpu", "gpu"], default="cpu")
    parser.add_argument("--n", type=int)
    parser.add_argument("--steps", type=int)
    parser.add_argument("--repeats", type=int, default=5)
    given = parser.parse_args()
    n, steps = given.n or SIZES[given.example][0], given.steps or SIZES[given.example][1]
    print(f"{given.example}, n = {n} for {steps} steps, {given.ranks} {given.devices} ranks")
    with tempfile.TemporaryDirectory() as folder:
        sides = Sides(
            given.build.resolve(), given.example, given.ranks, given.devices, Path(folder)
        )
        write_input(sides, n)
        check(sides, few_of(steps))
        time_in_turns(sides, steps, given.repeats)


if __name__ == "__main__":
    main()
