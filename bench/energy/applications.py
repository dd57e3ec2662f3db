"""The applications that the power model is fitted to, and those that it is judged on."""

import argparse
import tempfile
from dataclasses import dataclass
from pathlib import Path

import h5py
import numpy as np

from bench.examples.running import Job
from bench.examples.sizes import SIZES
from examples.support import catalogue

Runs = list[tuple[str, catalogue.Parameters]]

SECOND_SIZES: dict[str, catalogue.Parameters] = {
    "backprop": {"n": 1 << 22, "hidden": 64, "epochs": 1000, "rate": 0.1},
    "binomial": {"n": 1 << 20, "steps": 256},
    "cg": {"n": 2048**2},
    "heat": {"n": 8192, "steps": 4000},
    "hotspot": {"rows": 6144, "columns": 6144, "steps": 4000},
    "mandelbrot": {"width": 8192, "height": 8192, "limit": 500},
}


@dataclass(frozen=True)
class Program:
    """One of those in programs/. Its steps take a few seconds on an H100."""

    n: int
    steps: int
    # The shape of the random numbers that it loads, with 0 for n. Without one, it gets a picture.
    shape: tuple[int, ...] | None = None

    def make_input(self, n: int) -> catalogue.Datasets:
        random = np.random.default_rng(1)
        if self.shape is not None:
            return {"uniform": random.random([size or n for size in self.shape])}
        y, x = np.ogrid[:n, :n]
        ripples = np.sin(x / 37, dtype=np.float32) * np.cos(y / 59, dtype=np.float32)
        return {"field": 0.45 + 0.4 * ripples + 0.1 * random.random((n, n), np.float32)}


PROGRAMS = {
    "blur": Program(6144, 5000),
    "cosines": Program(6144, 8000),
    "crystal": Program(128, 20000, (128**3, 4)),
    "despeckle": Program(4096, 18000),
    "fdtd": Program(6144, 6000),
    "fft": Program(4096, 30000, (0, 4096, 2)),
    "ising": Program(8192, 12000, (1,)),
    "options": Program(1 << 23, 20000, (0, 4)),
    "orbits": Program(1 << 20, 3000, (0, 4)),
    "power_method": Program(6144, 28000, (0, 0)),
    "routes": Program(4096, 50000, (0, 0)),
    "scan": Program(1 << 25, 14000, (0,)),
}

GROUPS: dict[str, Runs] = {
    "examples": [(name, sizes.gpu) for name, sizes in SIZES.items()] + list(SECOND_SIZES.items()),
    "held_out": [(name, {"n": one.n, "steps": one.steps}) for name, one in PROGRAMS.items()],
}


def prepare(
    given: argparse.Namespace, name: str, values: catalogue.Parameters, scratch: str
) -> Job:
    if name not in PROGRAMS:
        return Job.prepare(given, name, values, scratch)
    folder = Path(tempfile.mkdtemp(dir=scratch))
    with h5py.File(folder / "input.h5", "w") as file:
        file.update(PROGRAMS[name].make_input(values["n"]))
    return Job(given.programs.resolve() / name, values, folder, given.timeout)
