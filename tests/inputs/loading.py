"""Jobs that load one buffer and store it, and their results."""

from pathlib import Path

import h5py
import numpy as np

from harness import build_text, execute, read_datasets, run

KERNELS = """
typedef struct { float x; long id; } point;
kernel void twice(global float* a, int nx) { a[get_global_id(1) * nx + get_global_id(0)] *= 2; }
"""

# The kernel has the ranks read blocks of rows and columns.
GRID = """source "job.cl"
param int ny  param int nx
buffer float a[ny, nx]
kernel twice per item (x, y) { writes a[y, x]  split x, y }
run { load a  twice(a, nx) over (nx, ny) local (1, 1)  store a }
"""

# `--set which=N` chooses the type, and the dataset has the buffer's name.
TYPES = ["float", "double", "half", "long", "ushort", "uchar", "float2", "float3", "point"]
LISTS = "\n".join(
    [
        'source "job.cl"  param int which',
        *(f"param int n_{t} = 0  buffer {t} {t}s[n_{t}]" for t in TYPES),
        "run {",
        *(f'if which == {i} {{ load {t}s  store {t}s as "a" }}' for i, t in enumerate(TYPES)),
        "}",
    ]
)

VECTOR = "param int n  buffer float a[n]  run { load a  store a }"

MATRIX = np.arange(1.0, 13).reshape(3, 4) / 4


def start(spec, *options, ranks=1, env=None):
    program = build_text(spec, KERNELS)
    if ranks > 1:
        return run(program, ranks, *options, env=env)
    return execute([program, *options], env=env)


def result(spec, *options, ranks=1):
    start(spec, *options, ranks=ranks).succeeded()
    return read_datasets("job.h5")["a"]


def grid(*options, ranks=1):
    return result(GRID, *options, ranks=ranks) / 2


def as_list(element, path):
    """The options with which LISTS loads a file's only dataset."""
    return ["--set", f"which={TYPES.index(element)}", "--input", f"{element}s={path}"]


def listed(element, path, *options):
    return result(LISTS, *as_list(element, path), *options)


def refused(spec, options, *phrases, env=None):
    """Asserts that the check before a run finds the fault."""
    start(spec, *options, "--check", env=env).failed(2, *phrases)


def write_with_attributes(path, values, **attributes):
    with h5py.File(path, "w") as file:
        file.create_dataset("a", data=values).attrs.update(attributes)


def write_matlab_73(path, matrix):
    with h5py.File(path, "w", userblock_size=512) as file:
        file.create_dataset("a", data=matrix.T).attrs["MATLAB_class"] = np.bytes_("double")
    with Path(path).open("r+b") as file:
        file.write(b"MATLAB 7.3 MAT-file, Platform: GLNXA64")
