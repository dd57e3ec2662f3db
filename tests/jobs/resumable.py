"""A job with every kind of state, and what it computes according to NumPy.

The archived checkpoints of each format are of this job, so its texts must stay as they are.
"""

from pathlib import Path

import numpy as np

from harness import Environment, Outcome, assert_same_bits, build_text, read_datasets, run

KERNELS = """
kernel void blend(global const uint* from, global uint* to, global const uint* salt,
                  int n, uint k) {
  const int x = get_global_id(0), y = get_global_id(1);
  to[y * n + x] = 3 * from[(y + 1) % n * n + x] + from[y * n + x] / 2 + salt[y] + k;
}
"""

SPEC = """source "job.cl"
param int rounds = 3
param int tail = 2
param int seed = 7
let n = 12
buffer uint u[n, n], v[n, n], salt[n], marks[n]
buffer float3 untouched[5]
kernel blend per item (x, y) {
  reads from[wrap(y..y+1), x], salt[y]
  overwrites to[y, x]
}
def stir(k) {
  var long total = k
  for i in 2..1 by -1 {
    blend(u, v, salt, n, total + i) over (n, n)
    swap u, v
    total += 1
  }
}
run {
  load salt
  marks[i in 0..<n] = i * seed
  untouched[1] = {1, 2, 3}
  var long total = seed
  var double real = 0.1
  for round in 0..<rounds {
    let least = min(u) % 5
    let picks = {least, total % 7}
    if u[0, 0] % 2 == 1 {
      for j in 0..<u[1, 1] % 2 + 1 { stir(picks[j]) }
    } else {
      var int left = 9
      while left > 0 {
        stir(left + least)
        left -= 1
        if left < 8 { break }
      }
    }
    total += sum(u) % 100
    real = real * 3 + 0.1
    marks[round] = total
    append u as "frames"
    append real
    store u[round, 0..round] as "latest"
    print "round {round}"
  }
  for t in 0..<tail { stir(t)  append total }
  store u  store marks  store untouched
}
"""

SALT = np.arange(12, dtype=np.uint32) ** 3


def expected(rounds: int = 3, tail: int = 2, seed: int = 7) -> dict[str, np.ndarray]:
    u = np.zeros((12, 12), np.uint32)

    def stir(k: int) -> None:
        for total, i in ((k, 2), (k + 1, 1)):
            u[:] = 3 * np.roll(u, -1, 0) + u // 2 + SALT[:, None] + np.uint32(total + i)

    marks = np.arange(12, dtype=np.uint32) * np.uint32(seed)
    total, reals, frames = seed, [0.1], []
    for index in range(rounds):
        least = int(u.min()) % 5
        odd = [least, total % 7][: u[1, 1] % 2 + 1]
        for k in odd if u[0, 0] % 2 == 1 else [9 + least, 8 + least]:
            stir(k)
        total += int(u.sum(dtype=np.uint64)) % 100
        reals.append(reals[-1] * 3 + 0.1)
        marks[index] = total
        frames.append(u.copy())
    for t in range(tail):
        stir(t)
    untouched = np.zeros((5, 3), np.float32)
    untouched[1] = 1, 2, 3
    results = {"u": u, "marks": marks, "untouched": untouched, "total": np.full(tail, total)}
    if rounds > 0:
        latest = frames[-1][rounds - 1, :rounds]
        results |= {"frames": np.array(frames), "real": np.array(reals[1:]), "latest": latest}
    return results


def go(
    ranks: int,
    *options: object,
    spec: str = SPEC,
    kernels: str = KERNELS,
    env: Environment | None = None,
) -> Outcome:
    if not Path("salt.raw").exists():
        SALT.tofile("salt.raw")
    program = build_text(spec, kernels)
    return run(
        program, ranks, "--input", "salt=salt.raw", "--checkpoint", "saved", *options, env=env
    )


def assert_output_is_right(path: str = "job.h5", **parameters: int) -> None:
    actual, wanted = read_datasets(path), expected(**parameters)
    assert set(actual) == set(wanted)
    for name, values in wanted.items():
        assert_same_bits(actual[name], values)
