"""What drivers do in their own ways does not show in a job's result."""

import re
from pathlib import Path

import numpy as np
import pytest

import one_device
from harness import (
    CLANG,
    assert_same_bits,
    build_text,
    dcl,
    execute,
    read_datasets,
    run,
    shared_library,
)
from modes import COMPACT, COPIED, TILED

RELAXED = """
kernel void step1(global const float* u, global float* v, int nx, int ny, float h) {
  const int x = get_global_id(0), y = get_global_id(1), i = y * nx + x;
  float c = u[i];
  if (x > 0 && y > 0 && x < nx - 1 && y < ny - 1)
    c += (u[i - 1] + u[i + 1] + u[i - nx] + u[i + nx] - 4 * c) / h + 0.01f / sqrt(1 + c * c);
  v[i] = c;
}
kernel void ratio(global const float* u, global float* w) {
  const int i = get_global_id(0);
  w[i] = u[i] / (3 + u[i] * u[i]) + 1 / sqrt(2 + u[i]);
}
"""


def test_fast_maths_gives_the_same_bits_on_any_number_of_ranks():
    spec = """source "job.cl" options "-cl-fast-relaxed-math"
        buffer float u[67, 101], v[67, 101], w[67, 101]
        run {
          u[y in *, x in *] = (x * 7 + y * 3) % 64 / 64.0
          for s in 0..<6 { step1(u, v, 101, 67, 7) over (101, 67); swap u, v }
          ratio(u, w) over (101 * 67)
          store w
        }"""
    u = np.float32(np.add.outer(np.arange(67) * 3, np.arange(101) * 7) % 64 / 64)
    v = np.zeros_like(u)
    for _ in range(6):
        one_device.launch(RELAXED, "step1", [u, v, *np.int32([101, 67]), np.float32(7)], [101, 67])
        u, v = v, u
    one_device.launch(RELAXED, "ratio", [u, v], [101 * 67])

    for ranks, mode in [(1, {}), (2, TILED), (3, COPIED | COMPACT)]:
        run(build_text(spec, RELAXED), ranks, env=mode).succeeded()
        assert_same_bits(read_datasets("job.h5")["w"], v)


FUNCTIONS = ["global_id", "group_id", "local_id", "global_offset"]
FUNCTIONS += ["global_size", "local_size", "num_groups"]
BEYOND = "".join(
    f"a[{2 * i}] = get_{name}(3); a[{2 * i + 1}] = get_{name}(d);"
    for i, name in enumerate(FUNCTIONS)
)


@pytest.mark.parametrize("how", ["run -n 1", "run -n 2", "verify"])
def test_a_dimension_past_the_third_has_the_values_that_opencl_gives_it(how):
    Path("job.cl").write_text(
        f"kernel void ask(global int* a, int d) {{ a += 14 * get_global_id(0); {BEYOND} }}"
    )
    Path("job.dcl").write_text(
        'source "job.cl"  buffer int a[8, 14]  run { ask(a, 4) over (8) local (2)  store a }'
    )
    command, *ranks = how.split()
    dcl(command, "job.dcl", *ranks, "--output", "out.h5").succeeded()
    assert read_datasets("out.h5")["a"].tolist() == [[0] * 8 + [1] * 6] * 8


@pytest.mark.parametrize("is_read_again", [False, True])
def test_a_failed_assertion_is_a_trap_that_an_amd_gpu_takes(is_read_again):
    """`s_trap 3` is for a debugger, and is passed over where there is none."""
    Path("k.cu").write_text("#include <assert.h>\n__global__ void k(int* a) { assert(a[0] > 0); }")
    dcl("translate", "k.cu", "-o", "k.cl", env={"DCL_NVCC": "clang"}).succeeded()
    if is_read_again:
        Path("k.cl").write_text(dcl("translate", "k.cl").succeeded().stdout)
    target = ["-target", "amdgcn-amd-amdhsa", "-mcpu=gfx90a", "-nogpulib"]
    code = execute([CLANG, *target, "-O2", "-S", "k.cl", "-o", "-"]).succeeded().stdout
    assert set(re.findall(r"s_trap (\d)", code)) == {"2"}


@pytest.mark.parametrize(
    ("name", "is_listed"), [("Intel(R) FPGA Emulation Device", False), ("a real FPGA", True)]
)
def test_an_emulator_is_no_device(name, is_listed):
    source = Path(__file__).with_name("other_devices.c")
    shim = shared_library(source, f'-DNAME="{name}"')
    shown = {"LD_PRELOAD": shim, "POCL_DEVICES": "pthread pthread"}
    listed = dcl("devices", env=shown).succeeded().stdout
    assert re.search("(pthread|cpu)-", listed)
    assert (name in listed) == is_listed
