"""Writes programs through the pipeline, and runs OpenCL C plainly on one device."""

import pickle
import sys
from pathlib import Path

from harness import BUILD, execute

HERE = Path(__file__).resolve().parent
WRITER = BUILD / "tests" / "compiler" / "ir" / "write_program"


def written(name, text):
    """What the pipeline writes for a file of this name, which ends in .cl or .ll."""
    Path(name).write_text(text)
    program = execute([WRITER, name]).succeeded().stdout
    assert "goto" not in program
    return program


def run_kernels(source, launches, *options):
    """A launch is (kernel, items, group size, arguments), and an array is passed as a buffer.

    Gives the arguments of each launch as they are after it, and what the kernels printed.
    """
    Path("launches").write_bytes(pickle.dumps((source, launches)))
    outcome = execute([sys.executable, HERE / "run_kernels.py", "launches", *options]).succeeded()
    return pickle.loads(Path("launches").read_bytes()), outcome.stdout
