"""What a case of the corpus is made of."""

import functools
import shutil
import subprocess
import zlib
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

FOLDER = Path(__file__).resolve().parent


@dataclass(frozen=True)
class Output:
    """A buffer that the kernel changes. Without `start`, it starts as zeros."""

    dtype: Any
    shape: tuple[int, ...]
    start: np.ndarray | None = None


def zeros(dtype: Any, *shape: int) -> Output:
    return Output(np.dtype(dtype), shape)


def changed(start: np.ndarray) -> Output:
    return Output(start.dtype, start.shape, start)


@dataclass(frozen=True)
class Struct:
    """Passed by value. A field is a NumPy scalar, a tuple of them, or an array to point to."""

    fields: Mapping[str, Any]


@dataclass(frozen=True)
class Launch:
    groups: tuple[int, ...]
    local: tuple[int, ...]
    # In the kernel's order: NumPy scalars, arrays that it only reads, Outputs and Structs.
    arguments: Mapping[str, Any]
    # Each Output's values, found without running any kernel.
    expected: Callable[[], Mapping[str, Any]]
    shared: int = 0
    # The values of the __constant__ variables that have none in the source.
    variables: Mapping[str, np.ndarray] = field(default_factory=dict)


class Inputs:
    """Seeded values. A long array repeats after a prime number of them, to be quick to make."""

    PERIOD = 1_000_003

    def __init__(self, name: str, is_large: bool) -> None:
        self.random = np.random.default_rng(zlib.crc32(name.encode()))
        self.is_large = is_large

    def size(self, small: int, large: int) -> int:
        """Small for tests, or enough to keep an H100 busy for 0.2 ms."""
        return large if self.is_large else small

    def reals(self, *shape: int, low: float = 0, high: float = 1, dtype: Any = "f4") -> np.ndarray:
        count = min(int(np.prod(shape)), self.PERIOD)
        return np.resize(self.random.uniform(low, high, count).astype(dtype), shape)

    def integers(self, *shape: int, low: int = 0, high: int, dtype: Any = "i4") -> np.ndarray:
        count = min(int(np.prod(shape)), self.PERIOD)
        return np.resize(self.random.integers(low, high, count, dtype=dtype), shape)


@dataclass(frozen=True)
class Tolerance:
    # As a fraction of the largest expected value.
    bound: float
    reason: str


@dataclass(frozen=True)
class Case:
    # The kernel's.
    name: str
    file: str
    # What follows the kernel's name in a spec.
    meta_function: str
    make: Callable[[Inputs], Launch]
    # Without one, the bits are those of the reference.
    tolerance: Tolerance | None
    # Whether its bits depend on the order in which atomics add reals.
    is_unordered: bool

    def launch(self, is_large: bool = False) -> Launch:
        return self.make(Inputs(self.name, is_large))

    def mismatch(self, result: np.ndarray, expected: Any) -> str:
        """How a result differs from its reference, or "" if it is near enough."""
        if self.tolerance:
            is_wrong = ~(abs(result - expected) <= self.tolerance.bound * np.abs(expected).max())
        else:
            bits = f"u{result.itemsize}"
            is_wrong = result.view(bits) != np.array(expected, result.dtype).view(bits)
        if not is_wrong.any():
            return ""
        first = tuple(np.argwhere(is_wrong)[0])
        return (
            f"{is_wrong.sum()} of {result.size} are wrong; "
            f"{list(first)} is {result[first]!r}, not {np.asarray(expected)[first]!r}"
        )


CASES: dict[str, Case] = {}
ROUNDING = Tolerance(2e-6, "floats round at each step, and the reference uses doubles")
FUSING = Tolerance(1e-13, "the compiler may fuse a product with a sum, and NumPy does not")


def case(
    meta_function: str, tolerance: Tolerance | None = None, is_unordered: bool = False
) -> Callable[[Callable[[Inputs], Launch]], Case]:
    """Adds a case. The function has the kernel's name, and its module that of the .cu file."""

    def add(make: Callable[[Inputs], Launch]) -> Case:
        name, file = make.__name__, make.__module__.rpartition(".")[2] + ".cu"
        CASES[name] = Case(name, file, meta_function, make, tolerance, is_unordered)
        return CASES[name]

    return add


def blocks(count: int, each: int) -> int:
    return -(-count // each)


@functools.cache
def nvcc_environment() -> dict[str, str]:
    """Chooses nvcc, and has it make jump tables if it can: by itself it never does."""
    nvcc = shutil.which("nvcc") or "/usr/local/cuda/bin/nvcc"
    option = "--jump-table-density"
    has_option = option in subprocess.check_output([nvcc, "--help"], text=True)
    return {"DCL_NVCC": nvcc, "NVCC_APPEND_FLAGS": f"{option}=50" if has_option else ""}
