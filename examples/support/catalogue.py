"""Finds the examples, and says what each one's example.py provides."""

import importlib
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Protocol, cast

import h5py
import numpy as np

FOLDER = Path(__file__).resolve().parent.parent

Parameters = Mapping[str, Any]
Datasets = Mapping[str, np.ndarray]
# Matplotlib's classes. They are not imported, so that inputs can be made on a host without it.
Figure = Any
Axes = Any


class Example(Protocol):
    # The parameters that the input depends on, with their values for `examples/run`.
    INPUT_PARAMETERS: Parameters
    # Small runs for the tests, by name. Each gives all that `make_input` and `check` use.
    TEST_CASES: Mapping[str, Parameters]

    def make_input(self, parameters: Parameters) -> Datasets:
        """The datasets that the spec loads. The same parameters give the same values."""

    def check(self, parameters: Parameters, given: Datasets, result: Datasets) -> None:
        """Compares a result with one found without OpenCL, and raises if they differ."""

    def draw(self, figure: Figure, given: Datasets, result: Datasets) -> None:
        """Draws a result. Datasets are read from their files only when they are sliced."""


def names() -> list[str]:
    """The OpenCL examples, each of which has a plain program."""
    return sorted(path.parent.name for path in FOLDER.glob("*/plain.cpp"))


def cuda_names() -> list[str]:
    return sorted(path.parent.name for path in FOLDER.glob("*/*.cu"))


def load(name: str) -> Example:
    return cast(Example, importlib.import_module(f"examples.{name}.example"))


def tolerances(example: Example) -> Mapping[str, float]:
    """The example's optional `TOLERANCES`, for datasets that depend on a `sum` of reals.

    Each is how far the plain program, whose sums round as they go, may be from the spec, as a
    fraction of the dataset's largest value. Any other dataset must have the same bits.
    """
    return getattr(example, "TOLERANCES", {})


def spec_of(name: str) -> Path:
    return FOLDER / name / f"{name}.dcl"


def write_input(example: Example, parameters: Parameters, path: Path) -> None:
    with h5py.File(path, "w") as file:
        file.update(example.make_input(parameters))
