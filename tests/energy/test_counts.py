"""The features of kernels whose work is known in closed form."""

import json
from pathlib import Path

import pytest

from harness import build_text, mpirun
from tests.energy.sensors import one_package, sysfs

pytestmark = pytest.mark.xdist_group("counts")

N = 1 << 16
KERNELS = """
kernel void arithmetic(global const float* zeros, global double* out, int passes) {
  const int i = get_global_id(0);
  float x = zeros[i];
  double y = 1.0 / (i + 3);
  for (int pass = 0; pass < passes; ++pass) {
    x = x * x + x;
    y = 3.9 * (y - y * y);
  }
  out[i] = x + y;
}
kernel void uneven(global const float* noise, global float* out) {
  const int i = get_global_id(0);
  float x = noise[8 * i] + noise[get_group_id(0)];
  for (int pass = 0; pass < 100 * (i % 4 == 0); ++pass) x = x * x - 1;
  out[i] = x;
}
kernel void together(global const float* noise, global uint* total, int passes) {
  local float tile[256];
  local uint sum;
  const int lane = get_local_id(0);
  sum = 0;
  for (int pass = 0; pass < passes; ++pass) {
    tile[4 * lane] = noise[get_global_id(0)];
    barrier(CLK_LOCAL_MEM_FENCE);
    atomic_add(&sum, (uint)tile[4 * pass]);
    barrier(CLK_LOCAL_MEM_FENCE);
  }
  if (lane == 0) total[1] = atomic_add(total, sum);
}
kernel void append(global int* list, global int* length) { list[atomic_inc(length)] = 1; }
kernel void halve(global float* x) {
  float v = x[get_global_id(0)] *= 2;
  while (v > 1) v *= 0.5f;
  x[get_global_id(0)] += v;
}
kernel void fetch(global const float* from, global float* to) {
  local float tile[64];
  event_t done = async_work_group_copy(tile, from, 64, 0);
  wait_group_events(1, &done);
  to[get_global_id(0)] = tile[get_local_id(0)];
}
kernel void talk(global int* list) { if (list[0] == 7) printf("seven"); }
"""
SPEC = f"""source "job.cl"  let n = {N}
    buffer float zeros[n], noise[8 * n], out[n]  buffer double wide[n]
    buffer uint total[2]  buffer int list[n], length[1]
    run {{
      noise[i in *] = (i * 2654435761 % 1000003) / 1000003.0
      arithmetic(zeros, wide, 50) over (n) local (64)
      uneven(noise, out) over (n) local (64)
      together(noise, total, 5) over (n) local (64)
      append(list, length) over (n)
      halve(noise) over (n)
      fetch(noise, out) over (n) local (64)
      talk(list) over (1)
    }}"""


@pytest.fixture(scope="module")
def sampled(tmp_path_factory):
    folder = tmp_path_factory.mktemp("counts")
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        with sysfs(one_package(50)) as env:
            options = ["--devices", "cpu", "--sample-power", "samples.json"]
            said = mpirun(1, build_text(SPEC, KERNELS), *options, env=env).succeeded().stdout
    file = json.loads((folder / "samples.json").read_text())
    kernels = {
        sample["name"]: sample | dict(zip(file["features"], sample["features"], strict=True))
        for sample in file["samples"]
    }
    return said, kernels


def test_operations_are_counted_by_precision_and_zeros_flip_no_bits(sampled):
    found = sampled[1]["job arithmetic"]
    assert found["watts"] == pytest.approx(50, rel=0.15)
    assert found["float_products"] == 50
    # The quotient takes 8 more.
    assert found["double_products"] == 2 * 50 + 8
    assert (found["global_bytes_read"], found["global_bytes_written"]) == (4, 8)
    assert (found["sector_bytes_read"], found["sector_bytes_written"]) == (4, 8)
    assert found["idle_turns"] == found["read_flips"] == found["barriers"] == 0
    assert found["float_flips"] < 0.05 < 0.25 < found["double_flips"] <= 0.5


def test_strides_broadcasts_and_divergence_show(sampled):
    found = sampled[1]["job uneven"]
    assert found["float_products"] == pytest.approx(100 / 4, rel=0.02)
    assert found["idle_turns"] == pytest.approx(100 * 3 / 4, rel=0.1)
    assert found["global_bytes_read"] == 8
    # Each work-item has a sector to itself, and a warp shares another.
    assert found["sector_bytes_read"] == pytest.approx(32 + 1, rel=0.01)
    assert found["group_bytes_read"] == pytest.approx(32 + 0.5, rel=0.05)
    items, read, written, _ = found["runs"][-4:]
    assert (read, written) == pytest.approx((32 * items, 4 * items), rel=0.05)
    assert found["read_flips"] > 0.25


def test_barriers_atomics_and_conflicts_between_banks_show(sampled):
    found = sampled[1]["job together"]
    assert (found["barriers"], found["local_atomics"]) == (10, 5)
    assert found["global_atomics"] == pytest.approx(1 / 64, rel=0.01)
    # A warp's store takes four passes, and its load and its atomic one each.
    assert found["bank_passes"] == pytest.approx((5 * 6 + 1) / 32 + 1 / 64, rel=0.01)
    # Its result is used, so the groups may wait for each other, and all must run.
    assert found["runs"][0] == N


def test_kernels_that_cannot_be_repeated_are_left_out_with_the_reason(sampled):
    said, kernels = sampled
    assert set(kernels) == {"job arithmetic", "job uneven", "job together"}
    assert "append: not measured, since what it writes steers its own accesses" in said
    assert "halve: not measured, since what it writes steers its own accesses or loops" in said
    assert "fetch: not measured, since its copies" in said
    assert "talk: not measured, since it prints" in said


def test_sampling_with_no_sensor_fails_and_writes_nothing():
    options = ["--devices", "cpu", "--sample-power", "samples.json"]
    mpirun(1, build_text(SPEC, KERNELS), *options).failed(1, "no RAPL or hwmon sensor")
    assert not list(Path().iterdir())
