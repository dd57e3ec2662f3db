"""Exchanges that go through MPI's collective calls, lie in place with gaps, or go in pieces."""

import json
from pathlib import Path

import numpy as np
import pytest

from harness import assert_same_bits, build_text, read_datasets, run, set_options, write_datasets
from modes import COPIED, CPU, OVERLAPPED

KERNELS = """
#define X get_global_id(0)
#define Y get_global_id(1)
#define FROM_TO global const uint* from, global uint* to, int n
kernel void turn(FROM_TO) { to[Y * n + X] = 3 * from[X * n + Y] + 1; }
kernel void pivot(FROM_TO) { to[Y * n + X] = from[Y * n + X] + 5 * from[n / 2 * n + X]; }
kernel void spread(FROM_TO) { to[Y * n + X] = from[Y * n + X] ^ from[X * n + 1]; }
kernel void mirror(FROM_TO) { to[Y * n + X] = from[(n - 1 - Y) * n + X] + from[Y * n + X] / 2; }
#pragma OPENCL EXTENSION cl_khr_int64_extended_atomics : enable
kernel void count(global const uint* from, global int* sums, global int* least,
                  global ulong* most, int n) {
  const uint value = from[Y * n + X];
  atomic_add(sums + value % 11, value);
  atomic_min(least + value % 2, value);
  atom_max(most + value % 5, (ulong)value << 32);
}
"""

SPEC = """source "job.cl"
param int n
buffer uint a[n, n], b[n, n]
buffer int sums[11], least[2]
buffer ulong most[5]
kernel turn per item (x, y) { reads from[x, y]  overwrites to[y, x]  split y }
kernel pivot per item (x, y) { reads from[y, x], from[n / 2, x]  overwrites to[y, x]  split y }
kernel spread per item (x, y) { reads from[y, x], from[x, 1]  overwrites to[y, x]  split y }
kernel mirror per item (x, y) { reads from[*, x]  overwrites to[y, x]  split y }
kernel count per item (x, y) {
  reads from[y, x]
  reduces(+) sums[*]  reduces(min) least[*]  reduces(max) most[*]
}
run {
  load a
  for step in 0..<2 {
    turn(a, b, n) over (n, n)
    pivot(b, a, n) over (n, n)
    spread(a, b, n) over (n, n)
    mirror(b, a, n) over (n, n)
    count(a, sums, least, most, n) over (n, n)
  }
  store a  store sums  store least  store most
}"""


def expected_from(a):
    sums, least, most = np.zeros(11, np.int32), np.zeros(2, np.int32), np.zeros(5, np.uint64)
    for _ in range(2):
        a = 3 * a.T + 1
        a = a + 5 * a[len(a) // 2]
        a = a ^ a[:, 1]
        a = np.ascontiguousarray(a[::-1] + a // 2)
        signed = a.view(np.int32)
        for remainder in range(11):
            sums[remainder : remainder + 1] += signed[a % 11 == remainder].sum(dtype=np.int32)
        for remainder in range(2):
            least[remainder] = signed[a % 2 == remainder].min(initial=least[remainder])
        for remainder in range(5):
            largest = int(a[a % 5 == remainder].max(initial=0)) << 32
            most[remainder] = max(int(most[remainder]), largest)
    return {"a": a, "sums": sums, "least": least, "most": most}


def transfers_of(n, ranks, env):
    """Checks the result, and returns the name and bytes of each transfer in the trace."""
    a = np.random.default_rng(n).integers(0, 2**32, (n, n), np.uint32)
    write_datasets("in.h5", a=a)
    options = [*set_options({"n": n}), "--input", "in.h5", "--trace", "trace.json", *CPU]
    run(build_text(SPEC, KERNELS), ranks, *options, env=env).succeeded()
    result = read_datasets("job.h5")
    for name, values in expected_from(a).items():
        assert_same_bits(result[name], values)
    events = json.loads(Path("trace.json").read_text())["traceEvents"]
    return [(e["name"], e["args"]["bytes"]) for e in events if "bytes" in e.get("args", {})]


# At 512, the blocks of a transpose are long enough to travel from where they lie.
@pytest.mark.parametrize(
    ("n", "ranks", "env"),
    [(512, 3, {}), (37, 5, OVERLAPPED), (100, 4, COPIED | OVERLAPPED), (50, 3, COPIED)],
)
def test_each_pattern_takes_its_collective_call(n, ranks, env):
    names = {name for name, _ in transfers_of(n, ranks, env)}
    assert names >= {"all-to-all", "broadcast", "all-gather", "reduction"}
    assert "send" not in names


def test_ranks_with_no_part_join_the_calls():
    transfers_of(3, 5, {})


def test_blocks_with_gaps_travel_between_two_ranks_with_no_copy():
    copies = [size for name, size in transfers_of(512, 2, {}) if name == "from device"]
    assert max(copies) < 256 * 256 * 4


@pytest.mark.parametrize("env", [COPIED, COPIED | OVERLAPPED])
def test_a_device_that_copies_sends_large_messages_in_pieces(env):
    sends = [size for name, size in transfers_of(2304, 2, env) if name == "send"]
    assert sum(sends) > 2 * 2304**2 * 4
    assert max(sends) <= 2**22
