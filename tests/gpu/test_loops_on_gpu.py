"""Loops that are long enough for graphs and tiles, against NumPy."""

import functools

import numpy as np
import pytest

from harness import build_text, set_options
from tests.gpu.on_gpu import HAS_GPU, PEERS, SINGLE, WORKERS, assert_output_has, ways

KERNELS = """
kernel void stir(global const uint* from, global uint* to, int nx, int ny, uint t, float half_t) {
  const int x = get_global_id(0), y = get_global_id(1), i = y * nx + x;
  to[i] = from[y > 0 ? i - nx : i] * 3 + from[y < ny - 1 ? i + nx : i] + t + (uint)half_t;
}
"""
SPEC = """source "job.cl"
param int nx  param int ny  param int steps
param int counts = 0   # 1 passes the step's number to the kernel.
param int steered = 0  # 1 passes a sum of the step before.
buffer uint u[ny, nx], v[ny, nx]
kernel stir per item (x, y) { reads from[y-1..y+1, x]  overwrites to[y, x] }
run {
  u[y in *, x in *] = y * y + x % 8
  var long steer = 0
  for t in 0..<steps {
    stir(u, v, nx, ny, counts * (7 * t + 1) + steer, counts * t * 0.5) over (nx, ny)
    swap u, v
    if steered != 0 { steer = sum(u) % 1000 }
  }
  store u
}
"""


@functools.cache
def stirred(nx, ny, steps, counts=0, steered=0):
    """Columns do not meet, and repeat after eight."""
    u = np.add.outer(np.arange(ny) ** 2, np.arange(8)).astype(np.uint32)
    steer = 0
    for t in range(steps):
        rows = np.concatenate([u[:1], u, u[-1:]])
        u = rows[:-2] * np.uint32(3) + rows[2:] + np.uint32(counts * (7 * t + 1 + t // 2) + steer)
        steer = steered * (int(u.sum(dtype=np.uint64)) * nx // 8 % 1000)
    return {"u": np.tile(u, nx // 8)}


def stir(way, env=None, **parameters):
    report = way.run(build_text(SPEC, KERNELS), *set_options(parameters), env=env).report
    assert_output_has(stirred(**parameters))
    return report


@ways(SINGLE, WORKERS, PEERS)
@pytest.mark.parametrize("kind", ["steady", "counts", "steered"])
def test_a_long_loop_gives_each_step_its_own_arguments(kind, way):
    steps = 3001 if way.ranks == 1 and kind != "steered" else 401
    flags = {} if kind == "steady" else {kind: 1}

    assert stir(way, nx=64, ny=131, steps=steps, **flags)["launches"] == steps


def test_a_loop_that_counts_its_steps_runs_without_graphs_too():
    stir(SINGLE, {"DCL_GRAPHS": "never"}, nx=64, ny=131, steps=3001, counts=1)


@ways(SINGLE, WORKERS)
@pytest.mark.parametrize("counts", [0, 1])
@pytest.mark.parametrize("tile", ["auto", "0", str(2**23 if HAS_GPU else 2**19)])
def test_buffers_larger_than_the_cache_keep_their_bits_in_tiles(tile, counts, way):
    nx, steps = (4096, 901) if HAS_GPU else (1024, 41)

    report = stir(way, {"DCL_TILE_BYTES": tile}, nx=nx, ny=4099, steps=steps, counts=counts)

    if tile != "auto" and way == SINGLE and not counts:
        assert (report["tiled_launches"] > 0) == (tile != "0")
