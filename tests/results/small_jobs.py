"""Kernels that work on a group's elements in local memory, in OpenCL C or in CUDA."""

import json
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from harness import Environment, dcl, read_datasets

GROUP = 64
GIVEN = np.random.default_rng(5).integers(0, 1000, 6 * GROUP, np.int32)

OPENCL = """#define BARRIER barrier(CLK_LOCAL_MEM_FENCE)
#define SIZE (int)get_local_size(0)
#define KERNEL(name) kernel void name(global const int* in, global int* out, int n) { \\
  local int s[64], other[256]; const int t = get_local_id(0), g = get_group_id(0);
"""
CUDA = """#define BARRIER __syncthreads()
#define SIZE (int)blockDim.x
#define KERNEL(name) __global__ void name(const int* in, int* out, int n) { \\
  __shared__ int s[64], other[256]; const int t = threadIdx.x, g = blockIdx.x;
"""


def in_either_language(source: str, bodies: Mapping[str, str]) -> str:
    return (CUDA if source.endswith(".cu") else OPENCL) + "".join(
        f"KERNEL({name}) const int i = g * SIZE + t; s[t] = in[i]; BARRIER;\n"
        f"{body}\nBARRIER; out[i] = s[t]; }}\n"
        for name, body in bodies.items()
    )


def run_each(
    source: str,
    text: str,
    kernels: Iterable[str],
    ranks: int,
    env: Environment,
    command: str = "run",
) -> tuple[dict[str, np.ndarray], Any]:
    """Each kernel's result for `GIVEN`, with 32 for `n`, and the report."""
    Path(source).write_text(text)
    np.save("given.npy", GIVEN)
    launches = "".join(
        f'b = -1  {name}(a, b, 32) over ({GIVEN.size}) local ({GROUP})  store b as "{name}"\n'
        for name in kernels
    )
    buffers = f"buffer int a[{GIVEN.size}], b[{GIVEN.size}]"
    Path("job.dcl").write_text(f'source "{source}"  {buffers}\nrun {{ load a\n{launches} }}')
    options = ["--input", "a=given.npy", "--output", "job.h5", "--report", "report.json"]
    dcl(
        command, "job.dcl", *(["-n", ranks] if command == "run" else []), *options, env=env
    ).succeeded()
    return read_datasets("job.h5"), json.loads(Path("report.json").read_text())
