"""The work that is timed against CUDA: its programs, their options, and a small case to compare."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import h5py
import numpy as np

from examples.support import catalogue
from examples.support.catalogue import Parameters


@dataclass(frozen=True)
class Workload:
    job: str
    baseline: str
    # The job's parameters for a size and a number of steps.
    parameters: Callable[[int, int], Parameters]
    # The dataset that the baseline writes too, and the size and steps at which it is compared.
    dataset: str
    small_case: tuple[int, int]
    # The example's datasets, in the order in which the baseline reads them.
    inputs: tuple[str, ...] = ()
    # A fraction of the largest value, for sums that round otherwise. Zero asks for the same bits.
    tolerance: float = 0

    def write_input(self, n: int, steps: int, path: Path) -> None:
        """An HDF5 file for the job, and a raw twin for the baseline."""
        arrays = catalogue.load(self.job).make_input(self.parameters(n, steps))
        with h5py.File(path, "w") as file:
            file.update(arrays)
        with path.with_suffix(".raw").open("wb") as raw:
            for name in self.inputs:
                arrays[name].tofile(raw)

    def agrees(self, written: bytes, expected: np.ndarray) -> bool:
        if self.tolerance == 0 or len(written) != expected.nbytes:
            return written == expected.tobytes()
        error = np.abs(np.frombuffer(written, expected.dtype) - expected.ravel()).max()
        return bool(error <= self.tolerance * np.abs(expected).max())


def square(n: int, steps: int) -> Parameters:
    return {"n": n, "steps": steps}


HEAT = Workload("heat_bench", "heat_cuda", square, "u", (268, 231))
TRANSPOSE = Workload("transpose_bench", "transpose_cuda", square, "u", (192, 9))
CG = Workload(
    "cg",
    "cg_cuda",
    lambda n, steps: {"n": n, "tolerance": 0, "most_iterations": steps},
    "x",
    (53**2, 30),
    inputs=("first", "columns", "values", "b"),
    tolerance=1e-9,
)
WAVE = Workload("wave", "own_programs_cuda", square, "u", (263, 20), inputs=("u",))
SHIELDING = Workload(
    "shielding",
    "own_programs_cuda",
    lambda n, steps: {"layers": n, "neutrons": steps << 20},
    "absorbed",
    (50, 1),
)
MOMENTS = Workload(
    "moments",
    "own_programs_cuda",
    lambda n, steps: {"length": n, "n": steps},
    "variance",
    (1003, 101),
    inputs=("samples",),
)
