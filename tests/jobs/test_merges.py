"""Parts' results are merged with their owners' values, on the host or by a kernel on the device."""

import numpy as np
import pytest

from harness import build_text, read_datasets, run
from modes import COPIED, CPU, TWO_DEVICES

# Each element is changed by one work-item of another part, so one device has only one result.
KERNELS = """
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
typedef struct { char tag; short pair[2]; long count; } mixed;

kernel void prepare(global char* small, global float3* pull, global double* mass,
                    global short* least, global float* most, global uint* bits,
                    global mixed* moved) {
  const int i = get_global_id(0);
  const mixed own = {i, {-i, i}, -3L * i};
  small[i] = i;  pull[i] = (float3)(i, 1, -i);  mass[i] = 0.25 * i;
  least[i] = i % 7 - 3;  most[i] = i % 5 - 2;  bits[i] = i;  moved[i] = own;
}

kernel void change(global char* small, global float3* pull, global double* mass,
                   global short* least, global float* most, global uint* bits,
                   global mixed* moved, int n) {
  const int i = get_global_id(0), j = n - 1 - i;
  small[j] += 100;  pull[j] += (float3)(1, i, 2);  mass[j] += i;
  least[j] = min(least[j], (short)(i % 3 - 2));
  most[j] = max(most[j], i % 4 - 1.5f);
  bits[j] ^= i * 40503u;
  if (i % 3 != 0) moved[j].count = i;
}"""
SPEC = """source "job.cl"
param int n = 3000
buffer char small[n]
buffer float3 pull[n]
buffer double mass[n]
buffer short least[n]
buffer float most[n]
buffer uint bits[n]
buffer mixed moved[n]
kernel change per item (i) {
  reduces(+) small[*], pull[*], mass[*]  reduces(min) least[*]  reduces(max) most[*]
  reduces(^) bits[*]  scatters moved[*]
}
run {
  prepare(small, pull, mass, least, most, bits, moved) over (n)
  change(small, pull, mass, least, most, bits, moved, n) over (n)
  store small  store pull  store mass  store least  store most  store bits  store moved
}
"""
pytestmark = pytest.mark.xdist_group("merges")


@pytest.mark.parametrize(
    ("ranks", "mode", "n"),
    [
        (3, COPIED, 3000),
        (3, {}, 3000),
        (2, COPIED | TWO_DEVICES, 3000),
        # A rank's share of `pull` and `moved` passes through its device in two portions.
        (2, COPIED, 2_200_000),
    ],
)
def test_every_kind_of_element_is_merged(ranks, mode, n):
    program = build_text(SPEC, KERNELS)
    report = run(program, ranks, "--set", f"n={n}", "--strict", *CPU, env=mode).succeeded().report

    found = read_datasets("job.h5")
    j = np.arange(n)
    i = n - 1 - j
    np.testing.assert_array_equal(found["small"], (j + 100).astype(np.int8))
    np.testing.assert_array_equal(found["pull"][:, :3], np.stack([j + 1, i + 1, 2 - j], axis=1))
    np.testing.assert_array_equal(found["mass"], 0.25 * j + i)
    np.testing.assert_array_equal(found["moved"]["tag"], j.astype(np.int8))
    np.testing.assert_array_equal(found["moved"]["count"], np.where(i % 3 != 0, i, -3 * j))
    np.testing.assert_array_equal(found["least"], np.minimum(j % 7 - 3, i % 3 - 2))
    np.testing.assert_array_equal(found["most"], np.maximum(j % 5 - 2, i % 4 - 1.5))
    np.testing.assert_array_equal(found["bits"], (j ^ i * 40503).astype(np.uint32))
    assert all(rank["bytes_sent"] > 0 for rank in report["per_rank"])
