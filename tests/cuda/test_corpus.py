"""The corpus of CUDA kernels through real specs, against NumPy."""

import shutil
from pathlib import Path

import numpy as np
import pytest

from harness import dcl, read_datasets, run, write_datasets
from tests.cuda.corpus import CASES, FOLDER
from tests.cuda.corpus.case import Output, Struct, nvcc_environment

HAS_NVCC = bool(shutil.which("nvcc") or shutil.which("nvcc", path="/usr/local/cuda/bin"))
TYPES = {
    "u1": "uchar",
    "i4": "int",
    "u4": "uint",
    "i8": "long",
    "u8": "ulong",
    "f4": "float",
    "f8": "double",
}


class Job:
    """One spec that launches each of the cases once."""

    def __init__(self, cases, level):
        self.inputs, self.declarations, self.statements = {}, [], []
        variables = {case.file: [] for case in cases}
        for case in cases:
            launch = case.launch()
            for name, values in launch.variables.items():
                variables[case.file].append(f"{name} = {self.passed(name, values.ravel())}")
            self.add(case, launch)
        for file, given in variables.items():
            ending = " with " + ", ".join(given) if given else ""
            self.declarations.append(f'source "{FOLDER / file}" options "{level}"{ending}')

    def add(self, case, launch):
        names = {f"{case.name}_{name}": value for name, value in launch.arguments.items()}
        arguments = ", ".join(self.passed(name, value) for name, value in names.items())
        groups, local = (", ".join(map(str, sizes)) for sizes in (launch.groups, launch.local))
        self.declarations.append(f"kernel {case.name} {case.meta_function}")
        self.statements.append(
            f"{case.name}({arguments}) groups ({groups}) local ({local}) shared ({launch.shared})"
        )
        self.statements += [f"store {name}" for name in names if isinstance(names[name], Output)]

    def passed(self, name, value):
        if isinstance(value, Struct | tuple):
            parts = value.fields.values() if isinstance(value, Struct) else value
            return "{" + ", ".join(self.passed(f"{name}{i}", v) for i, v in enumerate(parts)) + "}"
        if isinstance(value, np.generic):
            return repr(value.item())
        self.declarations.append(f"buffer {TYPES[value.dtype.str[1:]]} {name}{list(value.shape)}")
        start = value.start if isinstance(value, Output) else value
        if start is not None:
            self.inputs[name] = start
            self.statements.append(f"load {name}")
        return name

    def text(self):
        return "\n".join([*self.declarations, "run {", *self.statements, "}"])


def results(file, compiler, level):
    """Of all the cases of one file, on 1 rank and on 3."""
    job = Job([case for case in CASES.values() if case.file == file], level)
    Path("job.dcl").write_text(job.text())
    environment = nvcc_environment() if compiler == "nvcc" else {"DCL_NVCC": compiler}
    dcl("build", "job.dcl", "-o", "job", env=environment).succeeded()
    options = ["--input", write_datasets("input.h5", **job.inputs), "--output", "result.h5"]
    found = []
    for ranks in (1, 3):
        report = run(Path("job").resolve(), ranks, *options, "--fixed-plan").succeeded().report
        assert all(rank["busy_seconds"] > 0 for rank in report["per_rank"])
        found.append(read_datasets("result.h5"))
    return found


def faults_in(case, alone, together):
    launch = case.launch()
    expected = launch.expected()
    assert expected.keys() == {n for n, v in launch.arguments.items() if isinstance(v, Output)}
    for name, values in expected.items():
        one, three = alone[f"{case.name}_{name}"], together[f"{case.name}_{name}"]
        if fault := case.mismatch(one, values) or case.mismatch(three, values):
            yield f"{case.name}, {name}: {fault}"
        elif one.tobytes() != three.tobytes() and not case.is_unordered:
            yield f"{case.name}, {name}: the bits depend on the number of ranks"


@pytest.mark.parametrize("level", ["-O0", "-O3"])
@pytest.mark.parametrize("compiler", ["nvcc", "clang"])
@pytest.mark.parametrize("file", sorted({case.file for case in CASES.values()}))
def test_each_kernel_matches_its_reference_on_one_rank_and_on_three(file, compiler, level):
    if compiler == "nvcc" and not HAS_NVCC:
        pytest.skip("there is no nvcc")
    alone, together = results(file, compiler, level)
    cases = [case for case in CASES.values() if case.file == file]
    faults = [fault for case in cases for fault in faults_in(case, alone, together)]
    assert not faults, "\n".join(faults)
