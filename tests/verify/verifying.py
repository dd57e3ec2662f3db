"""Runs `dcl verify`, and reads its faults."""

import re
from dataclasses import dataclass
from pathlib import Path

from harness import Outcome, dcl


@dataclass(frozen=True)
class Fault:
    file: str
    line: int
    kernel: str
    what: str
    # All that follows its first line.
    rest: str


def faults_of(outcome: Outcome) -> list[Fault]:
    pattern = r"^(.+?):(\d+): error: in launch \d+ of '(.+?)', (.*)\n((?:.+\n)*)"
    found = [
        Fault(file, int(line), *texts)
        for file, line, *texts in re.findall(pattern, outcome.stderr, re.M)
    ]
    assert outcome.code == (1 if found else 0), outcome.stderr
    assert not found or f"verify found {len(found)} fault" in outcome.stderr, outcome.stderr
    return found


def verify(spec: str, kernels: str, *options: object, source: str = "job.cl") -> Outcome:
    Path(source).write_text(kernels)
    Path("job.dcl").write_text(f'source "{source}"\n{spec}')
    return dcl("verify", "job.dcl", *options)


def line_with(text: str, phrase: str) -> int:
    (number,) = [n for n, line in enumerate(text.splitlines(), 1) if phrase in line]
    return number
