"""Kernels see the whole launch, take every kind of argument, and say when they cannot be cut."""

import numpy as np
import pyopencl as cl
import pytest

import one_device
from harness import assert_same_bits, build_text, read_datasets, run
from modes import COPIED, CPU, OVERLAPPED

KERNELS = """
#define ITEM(d) (get_global_id(d) - get_global_offset(d))
typedef struct { int shift; float2 scale; short table[3]; } tuning;

ulong seen(uint d) {
  return get_global_id(d) + 1000003 * (get_group_id(d) + 101 * (get_num_groups(d) +
         103 * (get_global_size(d) + 107 * (get_global_offset(d) + 109 * get_local_id(d)))));
}
kernel void ids(global ulong4* out) {
  out[(ITEM(2) * get_global_size(1) + ITEM(1)) * get_global_size(0) + ITEM(0)] =
      (ulong4)(seen(0), seen(1), seen(2), get_work_dim());
}

kernel void mirror(global const ulong4* restrict from, global float2* to, constant int* weights,
                   local float* passed, tuning t, float4 bias, global int* never) {
  local float own[8];
  const size_t item = get_local_id(0), first = get_group_id(0) * 8;
  passed[item] = from[first + item].x % 1000;
  own[item] = weights[first + item] + t.shift;
  barrier(CLK_LOCAL_MEM_FENCE);
  to[first + item] = t.scale * passed[7 - item] + own[7 - item] * bias.zw +
                     (float)t.table[item % 3];
}

kernel void ramp(global int* weights) { weights[get_global_id(0)] = 3 * get_global_id(0); }
kernel void far(global long* out) { out[get_global_id(0) - (1L << 40)] = get_global_id(0); }
"""

SPEC = """
source "job.cl"
buffer ulong4 out[10, 6, 4]
buffer float2 mirrored[240]
buffer int weights[240], spare[1]
buffer long distant[20]

kernel ids per item (x, y, z) { overwrites out[z - 7, y - 5, x - 3]  split y, z }
kernel ramp per item (i) { overwrites weights[i] }
kernel far per item (i) { overwrites out[i - (1 << 40)] }
kernel mirror per group (g) {
  reads from[8*g..<8*g + 8], weights[8*g..<8*g + 8]
  writes to[8*g..<8*g + 8]
  unused never
}

run {
  ids(out) over (4, 6, 10) local (2, 3, 2) offset (3, 5, 7)
  ramp(weights) over (240) local (8)
  ramp(weights) over (0) local (8)
  mirror(out, mirrored, weights, local(8), {4, {0.1, 0.7}, {5, -6, 7}}, {0, 0, 1.5, 0.3}, spare)
    groups (30) local (8)
  far(distant) over (20) local (1) offset (1 << 40)
  store out  store mirrored  store distant
}
"""


@pytest.mark.parametrize(("ranks", "mode"), [(1, {}), (4, OVERLAPPED), (7, COPIED)])
def test_a_part_sees_the_whole_launch_and_every_kind_of_argument(ranks, mode):
    run(build_text(SPEC, KERNELS), ranks, "--strict", *CPU, env=mode).succeeded()
    result = read_datasets("job.h5")

    out = np.zeros((10, 6, 4, 4), np.uint64)
    one_device.launch(KERNELS, "ids", [out], (4, 6, 10), (2, 3, 2), (3, 5, 7))
    assert_same_bits(result["out"], out)

    mirrored = np.zeros((240, 2), np.float32)
    layout = {"names": ["a", "b", "c"], "formats": ["i4", "2f4", "3i2"], "offsets": [0, 8, 16]}
    tuning = np.array((4, (0.1, 0.7), (5, -6, 7)), np.dtype(layout | {"itemsize": 24}))
    weights = 3 * np.arange(240, dtype=np.int32)
    bias = np.float32([0, 0, 1.5, 0.3]).tobytes()
    arguments = [out, mirrored, weights, cl.LocalMemory(32), tuning.tobytes(), bias, None]
    one_device.launch(KERNELS, "mirror", arguments, (240,), (8,))
    assert_same_bits(result["mirrored"], mirrored)
    assert_same_bits(result["distant"], 2**40 + np.arange(20))


@pytest.mark.parametrize("width", [4099, 97, 640])
def test_a_launch_with_no_local_size_runs_each_item_once(width):
    kernels = """kernel void mark(global int* a) {
      a[get_global_id(1) * get_global_size(0) + get_global_id(0)] += get_global_id(0) + 1; }"""
    spec = """source "job.cl" param int n buffer int a[41, n]
      kernel mark per item (x, y) { writes a[y, x] }
      run { mark(a) over (n, 41)  store a }"""
    run(build_text(spec, kernels), 2, "--set", f"n={width}").succeeded()
    assert (read_datasets("job.h5")["a"] == np.arange(1, width + 1)).all()


UNCUT_KERNELS = """
kernel void count(global int* a) { a[get_global_id(0)] += get_global_id(0); }
kernel void smear(global int* a) { if (get_global_id(0) == 0) a[0] += a[99]; }
kernel void bare(global const int* a, global int* b) {
  int at = hypot(0.5f + get_global_id(0), 0.0f); b[at] = max(b[at], a[99 - get_global_id(0)]);
}
"""

UNCUT = """source "job.cl"
buffer int a[100], b[100]
kernel count per item (i) { writes a[i] }
kernel smear per item (i) { writes a[0], a[99] }
run {
  for i in 0..<3 {
    count(a) over (100) local (1)
    smear(a) over (100) local (1)
    bare(a, b) over (100) local (1)
  }
  store b
}
"""


def test_a_launch_that_cannot_be_cut_runs_whole_with_one_warning():
    stderr = run(build_text(UNCUT, UNCUT_KERNELS), 3, "--quiet").succeeded().stderr
    assert stderr.count("warning:") == 2
    assert "job.dcl:8:5: warning: 'smear' runs whole on one device" in stderr
    assert "two parts would write a[0]" in stderr
    assert "'bare' runs whole on one device, because two parts would write b[0]" in stderr
    assert "'b' is widened, as at job.cl:5 the index depends on a real" in stderr
    expected = 3 * np.arange(100, dtype=np.int32)
    expected[0] = 99 * (1 + 2 + 3)
    assert_same_bits(read_datasets("job.h5")["b"], expected[::-1].copy())


def test_strict_makes_that_an_error():
    run(build_text(UNCUT, UNCUT_KERNELS), 3, "--strict").failed(2, "job.dcl:8:5", "a[0]")
