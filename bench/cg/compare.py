"""Times examples/cg or cg_rows against PETSc's KSPCG, on a grid of n by n unknowns."""

from pathlib import Path
from typing import ClassVar

import h5py
import numpy as np

from bench import comparison
from bench.comparison import Programs, Variant
from examples.cg.example import make_input


class Gradients(Programs):
    BASELINE_NAME: ClassVar[str] = "PETSc"
    VARIANTS: ClassVar[dict[str, Variant]] = {
        "compressed-rows": ([], []),
        "symmetric": ([], ["--symmetric"]),
        "sliced": ([], ["--sliced"]),
        "single-reduction": ([], ["--single-reduction"]),
    }
    DATASET: ClassVar[str] = "x"
    AGREEMENT: ClassVar[str] = "the same iterate to 1e-9"

    def small_case(self) -> tuple[int, int]:
        """Far from converged, so that one iteration more or less would show."""
        return 53, 30

    def agrees(self, written: bytes, expected: np.ndarray) -> bool:
        return bool(np.abs(np.frombuffer(written) - expected).max() < 1e-9 * np.abs(expected).max())

    def problem(self, n: int) -> Path:
        """The HDF5 file, which has a raw twin."""
        path = self.folder / f"problem-{n}.h5"
        if not path.exists():
            arrays = make_input({"n": n * n})
            with h5py.File(path, "w") as file:
                file.update(arrays)
            with path.with_suffix(".raw").open("wb") as raw:
                for name in ("first", "columns", "values", "b"):
                    arrays[name].tofile(raw)
        return path

    def job_options(self, n: int, steps: int, keep: bool) -> list[object]:
        settings = ["--set", "tolerance=0", "--set", f"most_iterations={steps}"]
        return ["--input", self.problem(n), *settings]

    def baseline_options(self, n: int) -> list[object]:
        return ["--n", n * n, "--input", self.problem(n).with_suffix(".raw")]


def main() -> None:
    given = comparison.make_parser(Gradients, __doc__, n=1000, steps=200).parse_args()
    comparison.compare("conjugate gradients against PETSc on the CPU", Gradients, given)


if __name__ == "__main__":
    main()
