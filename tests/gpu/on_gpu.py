"""Runs jobs on the GPU by a chosen back end and route, and checks that they took both.

| Variable | Meaning |
|---|---|
| DCL_GPU_AWARE_MPI | The folder of a GPU-aware `mpirun`, if the usual one is not. |
| DCL_TEST_JOBS | The number of random jobs. The default is 5. |
| DCL_TEST_TIMEOUT | The seconds after which a job has hung. The default is 60. |
| DCL_TEST_DEVICES | `cpu` chooses no back end, and so tries only the tests' own logic. |
"""

import os
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pytest

from harness import Environment, Outcome, assert_same_bits, read_datasets, run

DEVICES = os.environ.get("DCL_TEST_DEVICES", "gpu")
HAS_GPU = DEVICES == "gpu"
TIMEOUT = float(os.environ.get("DCL_TEST_TIMEOUT", "60"))
ROUTES = ["peer", "mpi", "staged"]

no_cpu_will_do = pytest.mark.skipif(not HAS_GPU, reason="DCL_TEST_DEVICES asks for the CPU")


@dataclass(frozen=True)
class Way:
    """The back end of a job, its ranks, each rank's workers, and the route between those."""

    ranks: int = 1
    route: str = "auto"
    workers: int = 1
    backend: str = "cuda"

    def __str__(self) -> str:
        if self.backend != "cuda":
            return self.backend
        if self.workers > 1:
            return f"workers{self.workers}" + (f"x{self.ranks}" if self.ranks > 1 else "")
        return f"{self.route}{self.ranks}" if self.ranks > 1 else "single"

    def environment(self) -> dict[str, str]:
        chosen = {}
        if HAS_GPU:
            chosen = {"DCL_BACKEND": self.backend, "DCL_ROUTE": self.route}
            chosen["DCL_WORKERS_PER_GPU"] = str(self.workers)
        if self.route == "mpi" and (folder := os.environ.get("DCL_GPU_AWARE_MPI")):
            chosen |= {"PATH": f"{folder}:{os.environ['PATH']}", "DCL_MPIEXEC": f"{folder}/mpirun"}
        return chosen

    def attempt(self, program: Path, *options: object, env: Environment | None = None) -> Outcome:
        chosen = ["--devices", DEVICES, *(["--backend", self.backend] if HAS_GPU else [])]
        changes: Environment = {**self.environment(), "DCL_BACKEND": None, **(env or {})}
        return run(program, self.ranks, *options, *chosen, env=changes, timeout=TIMEOUT)

    def run(self, program: Path, *options: object, env: Environment | None = None) -> Outcome:
        return self.checked(self.attempt(program, *options, env=env).succeeded())

    def checked(self, outcome: Outcome) -> Outcome:
        """A job that has fallen back to another back end or route would prove nothing."""
        report = outcome.report
        assert report["ranks"] == self.ranks
        if HAS_GPU:
            assert report["backend"] == self.backend, outcome.stderr
            if self.ranks * self.workers == 1:
                assert report["routes"] == []
            elif self.route != "auto":
                assert report["routes"] == [self.route], outcome.stderr
        return outcome


SINGLE = Way()
OPENCL = Way(backend="opencl")
PEERS = Way(2, "peer")
WORKERS = Way(1, "peer", workers=4)


def ways(*chosen: Way) -> pytest.MarkDecorator:
    """Gives a test a case for each, with names such as `single`, `peer3` and `workers4`."""
    return pytest.mark.parametrize("way", chosen, ids=str)


def assert_output_has(expected: Mapping[str, np.ndarray], path: Path | str = "job.h5") -> None:
    found = read_datasets(path)
    assert found.keys() == expected.keys()
    for name, values in expected.items():
        try:
            assert_same_bits(found[name], values)
        except AssertionError as error:
            raise AssertionError(f"in the dataset {name}: {error}") from None
