"""Translated kernels on buffers whose gaps are closed up."""

from pathlib import Path

import numpy as np

from harness import assert_same_bits, dcl, read_datasets, run, write_datasets
from modes import COMPACT, COPIED
from tests.cuda.either_compiler import with_each_compiler

SOURCE = """
__global__ void mix(const uint4* __restrict__ from, uint4* to, unsigned* counts, int n) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  for (int plane = 0; plane < 3; ++plane) {
    const uint4 a = __ldg(from + plane * n + (i + n - 1) % n), b = from[plane * n + (i + 1) % n];
    to[plane * n + i] = make_uint4(a.x + b.y, a.y + b.z, a.z + b.w, a.w + b.x);
    atomicAdd(counts + plane * n + i / 2, a.x);
  }
}
"""
SPEC = """source "mix.cu"
let n = 4096
buffer uint4 u[3, n], v[3, n]
buffer uint counts[3, n]
kernel mix per item (i) {
  reads      from[*, wrap(i - 1)], from[*, wrap(i + 1)]
  overwrites to[*, i]
  reduces(+) counts[*, i / 2]
}
run {
  load u
  for step in 0..<3 {
    mix(u, v, counts, n) over (n) local (64)
    swap u, v
  }
  store u
  store counts
}
"""


@with_each_compiler
def test_loads_stores_and_atomics_follow_the_folds(compiler):
    Path("mix.cu").write_text(SOURCE)
    Path("job.dcl").write_text(SPEC)
    u = np.random.default_rng(0).integers(0, 2**32, (3, 4096, 4), np.uint32)
    write_datasets("in.h5", u=u)
    dcl("build", "job.dcl", "-o", "job", env=compiler).succeeded()

    options = ["--input", "in.h5", "--fixed-plan"]
    report = run(Path("job").resolve(), 4, *options, env=COPIED | COMPACT).succeeded().report

    counts = np.zeros((3, 4096), np.uint32)
    for _ in range(3):
        before, after = np.roll(u, 1, 1), np.roll(u, -1, 1)
        counts[:, :2048] += before[:, ::2, 0] + before[:, 1::2, 0]
        u = before + np.roll(after, -1, 2)
    result = read_datasets("job.h5")
    assert_same_bits(result["u"], u)
    assert_same_bits(result["counts"], counts)
    whole = 2 * u.nbytes + counts.nbytes
    assert max(rank["peak_device_bytes"] for rank in report["per_rank"]) < 0.35 * whole
