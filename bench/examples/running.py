"""What the benchmarks of the examples share: options, starting programs, and the table."""

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from bench.examples.sizes import SIZES
from bench.link.emulated import MPIRUN_DEFAULTS
from examples.support import catalogue

Figures = dict[str, Any]
AS_WRITTEN = {"DCL_VECTOR_WIDTH": "1"}


class RunFailed(Exception):
    pass


def make_parser(description: str | None, results: str) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        description=description, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("programs", type=Path, help="the folder with NAME, NAME_plain and NAME.cl")
    parser.add_argument("names", nargs="*", metavar="NAME", help="examples (default: all)")
    parser.add_argument("--json", type=Path, default=results, help="default: %(default)s")
    parser.add_argument("--scratch", default="/dev/shm", help="for files (default: %(default)s)")
    parser.add_argument("--timeout", type=float, default=60, help="seconds for one run")
    return parser


def parse(parser: argparse.ArgumentParser, names: Collection[str] = SIZES) -> argparse.Namespace:
    given = parser.parse_intermixed_args()
    if unknown := set(given.names) - set(names):
        parser.error(f"no example is called {min(unknown)}; choose from {', '.join(names)}")
    if given.repeats < 1:
        parser.error("it takes at least one repeat")
    given.names = given.names or list(names)
    return given


def environment_with(changes: Mapping[str, str]) -> dict[str, str]:
    return {**MPIRUN_DEFAULTS, "DCL_HISTORY": "none", **os.environ, **changes}


def execute(command: Sequence[object], timeout: float, environment: Mapping[str, str]) -> str:
    words = [str(word) for word in command]
    with subprocess.Popen(
        words,
        env=environment_with(environment),
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        errors="replace",
    ) as process:
        try:
            stdout, stderr = process.communicate(timeout=timeout)
        except subprocess.TimeoutExpired:
            # mpirun ends its ranks on SIGTERM, and would leave them running on SIGKILL.
            process.terminate()
            raise RunFailed(f"still running after {timeout:g} s") from None
    if process.returncode != 0:
        raise RunFailed(f"exit code {process.returncode}: {stderr.strip()}")
    return stdout


@dataclass(frozen=True)
class Job:
    """An example with its parameters, and its input in a folder of its own."""

    program: Path
    parameters: catalogue.Parameters
    folder: Path
    timeout: float

    @staticmethod
    def prepare(
        given: argparse.Namespace, name: str, parameters: catalogue.Parameters, scratch: str
    ) -> "Job":
        folder = Path(tempfile.mkdtemp(dir=scratch))
        catalogue.write_input(catalogue.load(name), parameters, folder / "input.h5")
        return Job(given.programs.resolve() / name, parameters, folder, given.timeout)

    def inputs(self) -> list[object]:
        settings = [word for n, v in self.parameters.items() for word in ("--set", f"{n}={v}")]
        return [*settings, "--input", self.folder / "input.h5"]

    def options(self, devices: str, output: Path) -> list[object]:
        return [*self.inputs(), "--devices", devices, "--output", output]

    def run_plain(self, devices: str, environment: Mapping[str, str] | None = None) -> float:
        """Returns its seconds, and leaves plain.h5 in the folder."""
        command = [f"{self.program}_plain", *self.options(devices, self.folder / "plain.h5")]
        return float(execute(command, self.timeout, environment or {}).split()[-1])

    def run(
        self,
        devices: str,
        cores: Sequence[int] = (),
        environment: Mapping[str, str] | None = None,
        keep: bool = False,
        extra: Sequence[object] = (),
        of_ranks: Sequence[Mapping[str, str]] = (),
    ) -> Figures:
        """Returns the report of one rank on each core, or with no cores, of one unbound rank.

        Several may run at once. `keep` leaves dcl.h5 in the folder. `extra` are job options, and
        `of_ranks` each rank's own variables.
        """
        with tempfile.TemporaryDirectory(dir=self.folder) as own:
            report = Path(own) / "report.json"
            output = (self.folder if keep else Path(own)) / "dcl.h5"
            job = [self.program, *self.options(devices, output), "--strict", "--report", report]
            command: list[object] = ["mpirun"]
            starts = [["taskset", "-c", str(core)] for core in cores] or [[]]
            for start, variables in zip(starts, of_ranks, strict=False):
                start += ["env", *(f"{name}={value}" for name, value in variables.items())]
            for start in starts:
                command += ["-n", 1, *start, *job, *extra, "--quiet", ":"]
            # mpiruns that start together race to make and remove a shared session folder.
            execute(
                command[:-1],
                self.timeout,
                {"OMPI_MCA_orte_tmpdir_base": own, **(environment or {})},
            )
            return json.loads(report.read_text())


def spread(ratios: Sequence[float], digits: int = 2) -> str:
    middle = statistics.median(ratios)
    return f"{middle:.{digits}f} ({min(ratios):.{digits}f} to {max(ratios):.{digits}f})"


def ratios_of(above: Sequence[float], below: Sequence[float]) -> list[float]:
    return [a / b for a, b in zip(above, below, strict=True)]


def tabulate(
    given: argparse.Namespace,
    headings: Sequence[str],
    measure: Callable[[str], Figures],
    cells: Callable[[Figures], Sequence[str]],
) -> int:
    """Prints a row and saves the JSON as each example ends. Returns 1 if any failed."""

    def show(row: Sequence[str]) -> None:
        print(f"| {' | '.join(row)} |", flush=True)

    show(["Example", *headings])
    print("|---|" + "---:|" * len(headings))
    results: dict[str, Figures] = {}
    for name in given.names:
        try:
            results[name] = measure(name)
            show([name, *cells(results[name])])
        except (RunFailed, OSError, ValueError, MemoryError) as error:
            results[name] = {"error": str(error)}
            show([name, "failed", *[""] * (len(headings) - 1)])
            print(f"{name}: {error}", file=sys.stderr)
        given.json.write_text(json.dumps(results, indent=1) + "\n")
    return int(any("error" in figures for figures in results.values()))
