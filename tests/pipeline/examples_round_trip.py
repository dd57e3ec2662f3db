"""Runs each example's plain program with its kernels as written, and after a round trip.

    python3 -m tests.pipeline.examples_round_trip prepare FOLDER
    python3 -m tests.pipeline.examples_round_trip compare FOLDER --programs build/examples

`compare` needs only the plain programs, so it can run on a host that has no dcl.
"""

import argparse
import os
import re
import shutil
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import h5py
import numpy as np

from examples.support import catalogue

BUILD = Path(os.environ.get("DCL_BUILD_DIR", catalogue.FOLDER.parent / "build")).resolve()
WRITER = BUILD / "tests" / "compiler" / "ir" / "write_program"


def output_of(*command: object) -> str:
    return subprocess.check_output(list(map(str, command)), text=True, timeout=180)


def names() -> list[str]:
    return [name for name in catalogue.names() if source_of(name).exists()]


def source_of(name: str) -> Path:
    return catalogue.spec_of(name).with_suffix(".cl")


def case_of(name: str) -> catalogue.Parameters:
    return catalogue.load(name).TEST_CASES["uneven"]


def prepare(name: str, folder: Path) -> None:
    """Writes the kernels after their round trip, with the options that the spec gives them."""
    spec = catalogue.spec_of(name).read_text()
    options = re.search(r'^source .* options "(.*)"', spec, re.MULTILINE)
    defaults = dict(re.findall(r"^param \w+ (\w+) = (\w+)", spec, re.MULTILINE))
    filled = options[1].format(**{**defaults, **case_of(name)}) if options else ""
    folder.mkdir(parents=True, exist_ok=True)
    program = output_of(WRITER, source_of(name), filled)
    (folder / f"{name}.cl").write_text(program)


def results(name: str, folder: Path, programs: Path) -> list[dict[str, np.ndarray]]:
    """Before and after. A plain program reads the kernels that lie beside it."""
    found = []
    with tempfile.TemporaryDirectory() as scratch:
        given, result = Path(scratch, "input.h5"), Path(scratch, "result.h5")
        catalogue.write_input(catalogue.load(name), case_of(name), given)
        program = shutil.copy(programs / f"{name}_plain", scratch)
        for source in (source_of(name), folder / f"{name}.cl"):
            shutil.copyfile(source, Path(scratch, f"{name}.cl"))
            settings = [f"--set={key}={value}" for key, value in case_of(name).items()]
            output_of(program, *settings, "--input", given, "--output", result)
            with h5py.File(result) as file:
                found.append({dataset: np.asarray(file[dataset]) for dataset in file})
    return found


def differences(name: str, folder: Path, programs: Path) -> str:
    try:
        before, after = results(name, folder, programs)
    except (subprocess.SubprocessError, OSError) as error:
        return f"failed: {error}"
    return "; ".join(
        f"{dataset} differs in {np.count_nonzero(after[dataset] != values)} of {values.size}, "
        f"by up to {abs(after[dataset] - values.astype(float)).max():.3g} "
        f"in values up to {abs(values).max():.3g}"
        for dataset, values in before.items()
        if after[dataset].tobytes() != values.tobytes()
    )


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("step", choices=["prepare", "compare"])
    parser.add_argument("folder", type=Path)
    parser.add_argument("--programs", type=Path, default=BUILD / "examples")
    options = parser.parse_args()
    if options.step == "prepare":
        for name in names():
            prepare(name, options.folder)
        return 0
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        found = list(pool.map(lambda n: differences(n, options.folder, options.programs), names()))
    for name, text in zip(names(), found, strict=True):
        print(f"{name:12} {text or 'same bits'}")
    return int(any(found))


if __name__ == "__main__":
    sys.exit(main())
