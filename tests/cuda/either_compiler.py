"""Runs a test with Clang, and with nvcc where there is one."""

import shutil
from pathlib import Path

import pytest

from harness import dcl

NVCC = shutil.which("nvcc") or shutil.which("/usr/local/cuda/bin/nvcc")
CLANG = {"DCL_NVCC": "clang"}
SPECS = Path(__file__).parent / "specs"

needs_nvcc = pytest.mark.skipif(NVCC is None, reason="there is no nvcc")
with_each_compiler = pytest.mark.parametrize(
    "compiler",
    [
        pytest.param(CLANG, id="clang"),
        pytest.param({"DCL_NVCC": NVCC}, id="nvcc", marks=needs_nvcc),
    ],
)


def check(spec, source, compiler=CLANG, name="k.cu"):
    """`dcl check` of a spec and one source, both given as text."""
    Path(name).write_text(source)
    Path("job.dcl").write_text(spec)
    return dcl("check", "job.dcl", env=compiler)


def assert_errors(outcome, spec):
    """Each line of `spec` that ends in `#! WORDS` has one error with those words, and no other."""
    wanted = {
        number: line.partition("#! ")[2]
        for number, line in enumerate(spec.splitlines(), 1)
        if "#! " in line
    }
    found = [line for line in outcome.stderr.splitlines() if "error:" in line]
    assert (outcome.code, len(found)) == (2, len(wanted)), outcome.stderr
    for line, (number, words) in zip(found, wanted.items(), strict=True):
        assert line.startswith(f"job.dcl:{number}:") and words in line, outcome.stderr
