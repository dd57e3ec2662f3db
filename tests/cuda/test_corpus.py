"""The corpus of CUDA kernels through real specs, against NumPy.

With DCL_WHOLE_CORPUS=1, each runs with every compiler and level, on both 1 rank and 3. PoCL takes
about ten minutes to build them all.
"""

import itertools
import os
from pathlib import Path

import numpy as np
import pytest

from harness import dcl, read_datasets, run, write_datasets
from tests.cuda.corpus import CASES, FOLDER
from tests.cuda.corpus.case import Output, Struct, nvcc_environment
from tests.cuda.either_compiler import NVCC

IS_WHOLE = os.environ.get("DCL_WHOLE_CORPUS") == "1"
# PoCL then builds a kernel once for all sizes of launch, and does not vectorise it.
QUICK_BUILDS = (
    {} if IS_WHOLE else {"POCL_WORK_GROUP_SPECIALIZATION": "0", "POCL_WORK_GROUP_METHOD": "loops"}
)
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


def results(cases, compiler, level, rank_counts):
    job = Job(cases, level)
    Path("job.dcl").write_text(job.text())
    environment = nvcc_environment() if compiler == "nvcc" else {"DCL_NVCC": compiler}
    dcl("build", "job.dcl", "-o", "job", env=environment).succeeded()
    options = ["--input", write_datasets("input.h5", **job.inputs), "--output", "result.h5"]
    options += ["--strict", "--fixed-plan"]
    for ranks in rank_counts:
        report = run(Path("job").resolve(), ranks, *options, env=QUICK_BUILDS).succeeded().report
        assert all(rank["busy_seconds"] > 0 for rank in report["per_rank"])
        yield read_datasets("result.h5")


def faults_in(case, runs):
    launch = case.launch()
    expected = launch.expected()
    assert expected.keys() == {n for n, v in launch.arguments.items() if isinstance(v, Output)}
    for name, values in expected.items():
        found = [datasets[f"{case.name}_{name}"] for datasets in runs]
        if fault := max(case.mismatch(result, values) for result in found):
            yield f"{case.name}, {name}: {fault}"
        elif found[0].tobytes() != found[-1].tobytes() and not case.is_unordered:
            yield f"{case.name}, {name}: the bits depend on the number of ranks"


def variants():
    """Two for each file, which between them have both compilers, levels and numbers of ranks."""
    compilers, levels = ("nvcc" if NVCC else "clang", "clang"), ("-O0", "-O3")
    for i, file in enumerate(sorted({case.file for case in CASES.values()})):
        if IS_WHOLE:
            yield from itertools.product([file], sorted(set(compilers)), levels, ["1,3"])
        else:
            yield file, compilers[i % 2], levels[i // 2 % 2], "1"
            yield file, compilers[1 - i % 2], levels[1 - i // 2 % 2], "3"


@pytest.mark.parametrize(("file", "compiler", "level", "ranks"), list(variants()))
def test_each_kernel_matches_its_reference(file, compiler, level, ranks):
    cases = [case for case in CASES.values() if case.file == file]
    runs = list(results(cases, compiler, level, map(int, ranks.split(","))))
    faults = [fault for case in cases for fault in faults_in(case, runs)]
    assert not faults, "\n".join(faults)
