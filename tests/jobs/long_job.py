"""A job that holds every kind of state that a checkpoint must keep, to be stopped and resumed."""

from pathlib import Path

import numpy as np

from harness import assert_same_bits, build_text, read_datasets, run, set_options

# The generator never forgets, so a pass that is lost or repeated changes every later bit.
KERNELS = """
kernel void stir(global const uint* src, global uint* dst, int n, uint salt) {
  const int x = get_global_id(0), y = get_global_id(1);
  const uint above = src[(y + n - 1) % n * n + x], below = src[(y + 1) % n * n + x];
  const uint mixed = src[y * n + x] * 1664525u + (above ^ below >> 7) + salt;
  dst[y * n + x] = mixed ^ mixed >> 15;
}

kernel void gather(global const uint* cells, global double* heat, int n) {
  const int i = get_global_id(1) * n + get_global_id(0);
  heat[i] = 0.75 * heat[i] + cells[i] * 0x1p-32;
}
"""

SPEC = """
source "job.cl"
param int n = 97
param int rounds = 24
param int sweeps = 10
buffer uint u[n, n], v[n, n], constant_row[n]
buffer double heat[n, n]

kernel stir per item (x, y) { reads src[wrap(y-1..y+1), x]  overwrites dst[y, x] }
kernel gather per item (x, y) { reads cells[y, x]  writes heat[y, x] }

run {
  u[y in *, x in *] = y * 7919 + x
  constant_row[i in *] = i * i
  store u as "first"
  var long passes = 0
  var double total = 0
  for round in 0..<rounds {
    print "round {round}"
    var int left = 1 + u[1, 1] % 3
    while left > 0 {
      for sweep in sweeps..1 by -1 {
        stir(u, v, n, (passes + sweep) % 65536) over (n, n)
        swap u, v
        passes += 1
      }
      gather(u, heat, n) over (n, n)
      total = total / 3 + sum(heat)
      append total
      left -= 1
    }
    append heat as "frames"
    store u[round % n, *] as "latest_row"
    if round % 5 == 2 { store u as "rounds/u{round}" }
  }
  store u
  store v
  store constant_row
  store passes
}
"""


def program() -> Path:
    return build_text(SPEC, KERNELS)


def unbroken_result(folder: Path, **parameters: object) -> dict[str, np.ndarray]:
    """From one rank, with no checkpoints."""
    output = folder / "unbroken.h5"
    run(program(), 1, *set_options(parameters), "--output", output).succeeded()
    return read_datasets(output)


def assert_same_result(output: Path | str, expected: dict[str, np.ndarray]) -> None:
    actual = read_datasets(output)
    assert sorted(actual) == sorted(expected), sorted(set(actual) ^ set(expected))
    for name, values in expected.items():
        assert_same_bits(actual[name], values)
