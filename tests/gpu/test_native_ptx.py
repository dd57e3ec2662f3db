"""CUDA kernels as their own PTX, on an NVIDIA GPU of sm_90."""

import functools
from pathlib import Path

import pytest

from harness import build, dcl, read_datasets, run, sweep, write_datasets
from modes import COMPACT
from tests.cuda.corpus import CASES
from tests.cuda.corpus.case import nvcc_environment
from tests.cuda.either_compiler import needs_nvcc
from tests.cuda.native_jobs import assert_breaches_stop, native_only_job, rewritten_job
from tests.cuda.test_corpus import Job, faults_in

pytestmark = [pytest.mark.gpu, needs_nvcc]

CUDA = ("--devices", "gpu", "--backend", "cuda")
OPENCL = ("--devices", "gpu", "--backend", "opencl")
JOBS = {"rewritten": functools.partial(rewritten_job, 200 << 10), "native": native_only_job}
GUARDED_KERNELS = {"rewritten": "moved", "native": "nearby"}
USUAL_FILES = ["control.cu", "dense.cu", "numerics.cu"]
OTHER_FILES = sorted({case.file for case in CASES.values()} - set(USUAL_FILES))


@pytest.fixture(
    scope="module", params=[pytest.param(n, marks=pytest.mark.xdist_group(n)) for n in JOBS]
)
def built(request, tmp_path_factory):
    job = JOBS[request.param]()
    return request.param, job, build(job.write(tmp_path_factory.mktemp(request.param)))


def assert_all_ran_as_ptx(report, count):
    reasons = {(form["kernel"], form["why"].split(",")[0]) for form in report["variants"]}
    assert [why for _, why in reasons] == ["it runs as its own PTX"] * count, report["variants"]


@pytest.mark.parametrize(
    ("ranks", "mode"), [(1, {}), (3, {}), (3, COMPACT)], ids=["1", "3", "3-compact"]
)
def test_kernels_give_numpys_values(built, ranks, mode):
    _, job, program = built
    report = job.run(program, ranks, *CUDA, env=mode).succeeded().report
    job.assert_results()
    assert_all_ran_as_ptx(report, len(job.launches))
    assert report["uncut"] == []


def test_a_guard_names_the_access_that_breaks_its_clause(built):
    name, job, program = built
    assert_breaches_stop(job, program, GUARDED_KERNELS[name], *CUDA)


def test_the_opencl_back_end_says_what_it_lacks(built):
    name, job, program = built
    words = {"rewritten": "'reversed' needs 200", "native": "which needs the CUDA back end"}
    job.run(program, 1, *OPENCL).failed(2, words[name])


def test_ptx_that_the_driver_refuses_is_translated():
    Path("k.ptx").write_text(""".version 99.0 .target sm_90 .address_size 64
        .entry k(.param .u64 out) { .reg .b32 %r; .reg .b64 %d;
          ld.param.u64 %d, [out];  mov.u32 %r, %ctaid.x;
          mad.wide.u32 %d, %r, 4, %d;  st.global.u32 [%d], %r; }""")
    spec = 'source "k.ptx" buffer int a[8] run { k(a) groups (8) local (1) store a }'
    Path("job.dcl").write_text(spec)
    report = run(build("job.dcl"), 1, *CUDA, "--output", "out.h5").succeeded().report
    assert read_datasets("out.h5")["a"].tolist() == list(range(8))
    assert "the driver refuses its own PTX" in report["variants"][0]["why"]


@pytest.mark.parametrize("file", sweep(USUAL_FILES, OTHER_FILES))
def test_the_corpus_has_the_bits_of_its_translation(file):
    cases = [case for case in CASES.values() if case.file == file]
    job = Job(cases, "-O3")
    Path("job.dcl").write_text(job.text())
    dcl("build", "job.dcl", "-o", "job", env=nvcc_environment()).succeeded()
    options = ["--input", write_datasets("in.h5", **job.inputs), "--output", "out.h5"]
    results = []
    for ranks, back_end in ((1, OPENCL), (1, CUDA), (3, CUDA)):
        outcome = run(Path("job").resolve(), ranks, *options, "--strict", "--fixed-plan", *back_end)
        report = outcome.succeeded().report
        if back_end == CUDA:
            assert_all_ran_as_ptx(report, len(cases))
        results.append(read_datasets("out.h5"))
    pairs = (results[:2], results[1:])
    faults = [fault for runs in pairs for case in cases for fault in faults_in(case, runs)]
    assert not faults, "\n".join(faults)
