"""The choice of a back end and of a route, where CUDA's driver is missing or will not do."""

import shutil
from pathlib import Path

import numpy as np
import pytest

from harness import build_text, dcl, read_datasets, run, shared_library

STAND_IN = Path(__file__).with_name("nvidia.c")
KERNEL = """kernel void turn(global const int* a, global int* b) {
  b[get_global_id(0)] = a[999 - get_global_id(0)];
}"""


def program(options=""):
    spec = f"""source "job.cl" options "{options}"
        buffer int a[1000], b[1000]
        run {{ a[i in *] = i  turn(a, b) over (1000)  turn(b, a) over (1000)  store a }}"""
    return build_text(spec, KERNEL)


def nvidia_gpu(version):
    """Variables that make the CPU look like a GPU, whose libcuda has that version or is spoilt."""
    folder = Path("driver").resolve()
    folder.mkdir()
    if version:
        shutil.copy(shared_library(STAND_IN, f"-DVERSION={version}"), folder / "libcuda.so.1")
    else:
        (folder / "libcuda.so.1").write_text("no library")
    preloaded = shared_library(STAND_IN)
    return {"LD_PRELOAD": preloaded, "LD_LIBRARY_PATH": str(folder), "POCL_DEVICES": "pthread"}


DRIVERS = {
    None: "libcuda.so.1 cannot be loaded",
    11080: "the driver has CUDA 11.8, and dcl needs 12.0",
    12040: "libcuda.so.1 has no cuInit",
}


@pytest.mark.parametrize("version", DRIVERS)
def test_a_job_falls_back_on_opencl_with_one_line(version):
    outcome = run(program(), 2, env=nvidia_gpu(version)).succeeded()

    assert outcome.stderr.count("through OpenCL") == 1
    assert f"the GPU is driven through OpenCL, since {DRIVERS[version]}\n" in outcome.stderr
    assert (outcome.report["backend"], outcome.report["routes"]) == ("opencl", ["staged"])
    np.testing.assert_array_equal(read_datasets("job.h5")["a"], np.arange(1000))


def test_a_back_end_that_is_asked_for_is_not_replaced():
    variables = nvidia_gpu(11080)

    run(program(), 2, "--backend", "cuda", env=variables).failed(1, DRIVERS[11080])
    run(program(), 1, env=variables | {"DCL_BACKEND": "cuda"}).failed(1, DRIVERS[11080])
    assert "since" not in run(program(), 1, "--backend", "opencl", env=variables).succeeded().stderr
    assert DRIVERS[11080] in dcl("devices", env=variables).succeeded().stdout


def test_a_source_that_cannot_be_carried_over_is_named():
    outcome = run(program("-cl-nv-opt-level=1"), 1, "--backend", "cuda", env=nvidia_gpu(12040))

    outcome.failed(1, "job.cl is built with -cl-nv-opt-level")


def test_cuda_is_refused_with_no_gpu_unless_the_cpu_is_asked_for():
    run(program(), 1, "--backend", "cuda").failed(1, "is no NVIDIA GPU")
    report = run(program(), 2, "--backend", "cuda", "--devices", "cpu").succeeded().report
    assert (report["backend"], report["routes"]) == ("opencl", ["in place"])


@pytest.mark.parametrize("name", ["DCL_BACKEND", "DCL_ROUTE", "DCL_GRAPHS", "DCL_WORKERS_PER_GPU"])
def test_a_bad_variable_is_named(name):
    run(program(), 1, env={name: "fast"}).failed(2, f"{name} is 'fast'")
