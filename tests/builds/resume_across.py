"""A checkpoint that one build has written resumes under each other one.

    resume_across.py NAME=BUILD_FOLDER...

Every pair is tried on the system's PoCL, where the bits must be those of an unbroken run.
It is tried again with each build on its own, which a conda environment brings.
"""

import itertools
import json
import shutil
import sys
import tempfile
from pathlib import Path

import numpy as np

import long_job
from harness import Outcome, execute, read_datasets

STOPPED = 75
SAVING = ["--checkpoint", "saved"]
SYSTEMS_DRIVER = Path("/etc/OpenCL/vendors/pocl.icd")


def own_driver(build: Path) -> Path:
    in_environment = build / "env/etc/OpenCL/vendors/pocl.icd"
    return in_environment if in_environment.exists() else SYSTEMS_DRIVER


def run_job(build: Path, folder: Path, ranks: int, shares_driver: bool, *options: str) -> Outcome:
    folder.mkdir(exist_ok=True)
    (folder / "job.cl").write_text(long_job.KERNELS)
    (folder / "job.dcl").write_text(long_job.SPEC)
    command = [build / "bin/dcl", "run", "job.dcl", "-n", ranks, "--devices", "cpu", *options]
    env = {"OCL_ICD_VENDORS": str(SYSTEMS_DRIVER if shares_driver else own_driver(build))}
    return execute([*command, "--report", "report.json"], env=env, folder=folder)


def assert_close_result(output: Path, expected: dict[str, np.ndarray]) -> None:
    """Another driver may round otherwise. The tolerance leaves none to 32-bit integers."""
    actual = read_datasets(output)
    assert sorted(actual) == sorted(expected)
    for name, values in expected.items():
        np.testing.assert_allclose(actual[name], values, rtol=1e-12, err_msg=name)


def try_pairs(builds: dict[str, Path], scratch: Path, shares_driver: bool) -> None:
    run_job(next(iter(builds.values())), scratch / "unbroken", 1, shares_driver).succeeded()
    expected = read_datasets(scratch / "unbroken/job.h5")
    # Each start gets one pass further.
    for (name, build), _ in itertools.product(builds.items(), range(3)):
        stopped = run_job(build, scratch / name, 2, shares_driver, *SAVING, "--time-limit", "0")
        assert stopped.code == STOPPED, stopped.stderr

    for writer, reader in itertools.permutations(builds, 2):
        folder = shutil.copytree(scratch / writer, scratch / f"{writer} to {reader}")
        run_job(builds[reader], folder, 3, shares_driver, *SAVING).succeeded()
        assert json.loads((folder / "report.json").read_text())["resumed"]
        if shares_driver:
            long_job.assert_same_result(folder / "job.h5", expected)
            print(f"{writer} to {reader}, on one driver: the same bits", flush=True)
        else:
            assert_close_result(folder / "job.h5", expected)
            print(f"{writer} to {reader}, each on its own driver: the same values", flush=True)


def main() -> None:
    pairs = (word.split("=", 1) for word in sys.argv[1:])
    builds = {name: Path(folder).resolve() for name, folder in pairs}
    if len(builds) < 2:
        sys.exit(__doc__)
    for shares_driver in (True, False):
        with tempfile.TemporaryDirectory() as scratch:
            try_pairs(builds, Path(scratch), shares_driver)


if __name__ == "__main__":
    main()
