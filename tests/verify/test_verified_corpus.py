"""Checked CUDA kernels pass, and still match NumPy. DCL_WHOLE_CORPUS=1 tries every file."""

from pathlib import Path

import pytest

from harness import dcl, read_datasets, write_datasets
from tests.cuda.corpus import CASES
from tests.cuda.test_corpus import IS_WHOLE, QUICK_BUILDS, Job, faults_in
from tests.verify.verifying import faults_of

FILES = sorted({case.file for case in CASES.values()})


@pytest.mark.parametrize("file", FILES if IS_WHOLE else ["control.cu"])
def test_a_file_of_the_corpus_passes(file):
    cases = [case for case in CASES.values() if case.file == file]
    job = Job(cases, "-O3")
    Path("job.dcl").write_text(job.text())
    options = ["--input", write_datasets("input.h5", **job.inputs), "--output", "result.h5"]
    assert faults_of(dcl("verify", "job.dcl", *options, env=QUICK_BUILDS)) == []
    result = read_datasets("result.h5")
    assert [fault for case in cases for fault in faults_in(case, [result])] == []
