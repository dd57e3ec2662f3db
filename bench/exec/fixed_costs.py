"""What a host program pays under `dcl exec` to start, move data, wait and plan a product."""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import pyopencl as cl

from bench.comparison import show

ROWS = (100_000, 1_000_000)
WIDTH = 5
MOVED_BYTES = 1 << 28
ROUND_TRIPS = 2000
PRODUCT = """
kernel void product(global const uint* columns, global const float* x, global float* y,
                    uint rows, uint width, uint step) {
  for (uint row = get_global_id(0); row < rows; row += get_global_size(0)) {
    float sum = 0;
    for (uint e = 0, at = row; e < width; ++e, at += rows) sum += x[columns[at] * step];
    y[row] = sum;
  }
}
kernel void bump(global uint* a) { a[get_global_id(0)] += 1; }"""


def seconds_of(action: Callable[[], object]) -> float:
    start = time.perf_counter()
    action()
    return time.perf_counter() - start


class Host:
    def __init__(self) -> None:
        self.context = cl.create_some_context(interactive=False)
        self.queue = cl.CommandQueue(self.context)
        program = cl.Program(self.context, PRODUCT).build()
        self.product, self.bump = program.product, program.bump

    def buffer_of(self, values: np.ndarray) -> cl.Buffer:
        return cl.Buffer(self.context, cl.mem_flags.COPY_HOST_PTR, hostbuf=values)

    def first_product(self, rows: int) -> float:
        near = np.arange(rows) + np.random.default_rng(1).integers(-99, 99, (WIDTH, rows))
        ones = np.ones(rows, "f4")
        buffers = [self.buffer_of(some) for some in ((near % rows).astype("u4"), ones, ones)]
        sizes = [np.uint32(size) for size in (rows, WIDTH, 1)]
        return seconds_of(
            lambda: self.product(self.queue, (32768,), (128,), *buffers, *sizes).wait()
        )

    def transfers(self) -> dict[str, float]:
        """A write is not done until a launch has used it, so each is followed by one."""
        values = np.ones(MOVED_BYTES // 4, "u4")
        began = time.perf_counter()
        held = self.buffer_of(values)

        def launch() -> None:
            self.bump(self.queue, values.shape, (256,), held).wait()

        launch()
        first = time.perf_counter() - began
        alone = seconds_of(launch)
        write = seconds_of(lambda: cl.enqueue_copy(self.queue, held, values)) + seconds_of(launch)
        read = seconds_of(lambda: cl.enqueue_copy(self.queue, values, held))
        return {
            "a new buffer of 256 MiB": first - alone,
            "a write of 256 MiB": write - alone,
            "a read of 256 MiB": read,
        }

    def round_trips(self) -> dict[str, float]:
        values = np.zeros(4096, "u4")
        held = self.buffer_of(values)
        waits: dict[str, Callable[[], object]] = {
            "clFinish": self.queue.finish,
            "a small read": lambda: cl.enqueue_copy(self.queue, values[:1], held),
            "a small write": lambda: cl.enqueue_copy(self.queue, held, values[:1]),
        }

        def loop(wait: Callable[[], object]) -> None:
            for _ in range(ROUND_TRIPS):
                self.bump(self.queue, values.shape, (256,), held)
                wait()

        loop(self.queue.finish)
        return {
            f"{ROUND_TRIPS} short launches, each with {name}": seconds_of(partial(loop, wait))
            for name, wait in waits.items()
        }


def host_figures(only_starts: bool) -> dict[str, float]:
    host = Host()
    host.first_product(1000)
    if only_starts:
        return {}
    products = {f"{rows} rows": host.first_product(rows) for rows in ROWS}
    return products | host.round_trips() | host.transfers()


def figures_under(launcher: list[str]) -> dict[str, float]:
    with tempfile.TemporaryDirectory() as cache:
        env = os.environ | {
            "XDG_CACHE_HOME": cache,
            "POCL_CACHE_DIR": cache,
            "PYOPENCL_NO_CACHE": "1",
        }

        def host(mode: str) -> str:
            words = [*launcher, sys.executable, "-m", "bench.exec.fixed_costs", "--host", mode]
            return subprocess.check_output(words, env=env, text=True)

        starts = {
            f"a {nth} start": seconds_of(lambda: host("start")) for nth in ("first", "second")
        }
        return starts | dict(json.loads(host("all")))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path, nargs="?", help="the build folder")
    parser.add_argument("--ranks", type=int, default=2)
    parser.add_argument("--repeats", type=int, default=5)
    parser.add_argument("--host", choices=["start", "all"], help=argparse.SUPPRESS)
    given = parser.parse_args()
    if given.host:
        print(json.dumps(host_figures(given.host == "start")))
        return
    launcher = [str(given.build / "bin/dcl"), "exec", "--quiet", "-n", str(given.ranks), "--"]
    pairs = [(figures_under([]), figures_under(launcher)) for _ in range(given.repeats)]
    for name in pairs[0][0]:
        show(f"{name}, s, direct", [direct[name] for direct, _ in pairs], 3)
        show(f"{name}, s, exec", [executed[name] for _, executed in pairs], 3)
    few, many = (f"{rows} rows" for rows in ROWS)
    show("ten times the rows, time ratio", [own[many] / own[few] for _, own in pairs], 1)


if __name__ == "__main__":
    main()
