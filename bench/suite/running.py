"""Runs the suite's programs, and words their figures."""

import json
import os
import statistics
import subprocess
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from bench.link.emulated import MPIRUN_DEFAULTS


@dataclass(frozen=True)
class Runner:
    programs: Path
    # For outputs and reports.
    folder: Path
    devices: str

    def run(
        self,
        ranks: int,
        words: Sequence[object],
        parameters: Mapping[str, object],
        variables: Mapping[str, str] | None = None,
    ) -> tuple[Any, str]:
        """Returns the report and what was printed. `words` begin with the program's name."""
        report = self.folder / "report.json"
        command = ["mpirun", "-n", ranks, "--bind-to", "none", self.programs / str(words[0])]
        command += [*words[1:], "--devices", self.devices, "--quiet", "--history", "none"]
        command += ["--report", report, "--output", self.folder / "output.h5"]
        for name, value in parameters.items():
            command += ["--set", f"{name}={value}"]
        printed = subprocess.check_output(
            [str(word) for word in command],
            env={**MPIRUN_DEFAULTS, **os.environ, **(variables or {})},
            text=True,
        )
        return json.loads(report.read_text()), printed


def spread(values: Sequence[float], digits: int = 2) -> str:
    return "{:.{d}f} ({:.{d}f} to {:.{d}f})".format(
        statistics.median(values), min(values), max(values), d=digits
    )
