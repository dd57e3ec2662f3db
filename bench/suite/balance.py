"""Cuts that follow measured times, against even ones."""

import os
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext

import h5py
import numpy as np

from bench.suite.running import Runner, spread

EVEN = {"DCL_BALANCE": "never"}
LOPSIDED = {"bands": 1, "centre_y": 0.9, "width": 4096, "height": 4096, "limit": 4000}
FLAT = {"stiffness": 48, "substeps": 48, "steps": 300}
# The program, its parameters, and whether another process takes half of the first rank's core.
CASES: dict[str, tuple[str, dict[str, object], bool]] = {
    "A lopsided Mandelbrot, in one launch": ("mandelbrot", dict(LOPSIDED), False),
    "A drifting hot spot": ("hot_spot", {}, False),
    "One rank at half speed": ("hot_spot", dict(FLAT), True),
    "An even stencil": ("hot_spot", dict(FLAT), False),
    "An even Mandelbrot, in one launch": ("mandelbrot", LOPSIDED | {"bands": 64}, False),
}


@contextmanager
def rival() -> Iterator[None]:
    with subprocess.Popen([sys.executable, "-c", "while True: pass"]) as spinning:
        try:
            os.sched_setaffinity(spinning.pid, {min(os.sched_getaffinity(0))})
            yield
        finally:
            spinning.kill()


def stored(runner: Runner) -> list[bytes]:
    with h5py.File(runner.folder / "output.h5") as file:
        return [np.asarray(dataset).tobytes() for dataset in file.values()]


def measure(runner: Runner, ranks: int, repeats: int) -> None:
    for title, (program, parameters, is_slowed) in CASES.items():
        runner.run(ranks, [program], parameters)
        pairs = []
        with rival() if is_slowed else nullcontext():
            for _ in range(repeats):
                even = runner.run(ranks, [program], parameters, EVEN)[0]
                bits = stored(runner)
                pairs.append((even, runner.run(ranks, [program], parameters)[0]))
                if stored(runner) != bits:
                    sys.exit("error: the two runs differ")
        busy = [[rank["busy_seconds"] for rank in even["per_rank"]] for even, _ in pairs]
        windows = [moved["balance"] for _, moved in pairs]
        print(title)
        for name, values in {
            "Seconds with even cuts": [even["seconds"] for even, _ in pairs],
            "Busiest over mean with even cuts, whole run": [max(b) / np.mean(b) for b in busy],
            "Busiest over mean, window by window": [
                w["busiest_seconds"] / w["mean_seconds"] for w in windows
            ],
            "Speed, over that with even cuts": [e["seconds"] / m["seconds"] for e, m in pairs],
            "Moves and new deals": [w["moves"] + w["redeals"] for w in windows],
            "More MiB sent": [(m["bytes_sent"] - e["bytes_sent"]) / 2**20 for e, m in pairs],
        }.items():
            print(f"    {name}: {spread(values, 3)}", flush=True)
