"""Measures each case whose name comes on standard input, and answers with a line of JSON.

Several of these build kernels and compare results at once. A lock gives one the device at a time.
A worker ends after any failure, since its contexts may be dead.
"""

import contextlib
import fcntl
import json
import os
import signal
import sys
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from bench.cuda import native, translated
from bench.cuda.arguments import Buffers, outputs_of
from tests.cuda.corpus import CASES
from tests.cuda.corpus.case import Case, Launch

Record = dict[str, Any]
Results = dict[str, np.ndarray]
MOST_ROUNDS = 9
TIMING_SECONDS = 0.3


def ulps_apart(a: np.ndarray, b: np.ndarray) -> int:
    """The largest difference: in ulps of reals, and in units of integers. 0 only for equal bits."""
    whole = f"i{a.itemsize}"
    differs = np.flatnonzero(a.view(whole) != b.view(whole))
    if differs.size == 0:
        return 0
    sides = [side.ravel()[differs] for side in (a, b)]
    if a.dtype.kind == "f":
        bits = [side.view(whole) for side in sides]
        sides = [np.where(each < 0, each ^ np.iinfo(whole).max, each) for each in bits]
    return int((np.maximum(*sides) - np.minimum(*sides)).view(f"u{a.itemsize}").max())


class Worker:
    def __init__(self, settings: Record) -> None:
        self.settings, self.folder = settings, Path(settings["folder"])
        self.manifest = json.loads((self.folder / "manifest.json").read_text())
        self.devices: dict[str, Any] = {}
        self.stage = "starting"

    @contextlib.contextmanager
    def the_device(self) -> Iterator[None]:
        signal.alarm(0)
        with open(self.settings["lock"], "w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            # The signal ends a worker whose kernel hangs, and that frees the lock.
            signal.alarm(self.settings["patience"])
            yield
        signal.alarm(0)

    def build(self, key: str) -> dict[str, Any]:
        signal.alarm(4 * self.settings["patience"])
        if not self.devices:
            self.devices["translated"] = translated.Device(self.settings["device"])
            if self.settings["device"] == "gpu":
                self.devices["native"] = native.Device()
        self.stage, files = f"building {key}", self.manifest[key]
        if "error" in files:
            raise RuntimeError(files["error"])
        kernel = translated.Kernel(self.devices["translated"], self.folder / files["opencl"])
        if self.settings["save"]:
            Path(self.settings["save"], f"{key}.driver.ptx").write_bytes(kernel.binary())
            Path(self.settings["save"], f"{key}.log").write_text(kernel.log)
        kernels: dict[str, Any] = {"translated": kernel}
        if "native" in self.devices:
            ptx = self.folder / files["ptx"]
            kernels["native"] = native.Kernel(self.devices["native"], ptx, files["entry"])
        return kernels

    def measure(self, case: Case, levels: list[str]) -> Iterator[Record]:
        built = {level: self.build(f"{case.name}-{level}") for level in levels}
        launch = case.launch(is_large=not self.settings["small"])
        # Filled now, so that the device is not held while the pages are first touched.
        results = {
            level: {
                side: {name: np.ones(o.shape, o.dtype) for name, o in outputs_of(launch).items()}
                for side in self.devices
            }
            for level in levels
        }
        times = {}
        with self.the_device():
            buffers = {side: Buffers(device, launch) for side, device in self.devices.items()}
            for level, kernels in built.items():
                for side, kernel in kernels.items():
                    self.stage = f"running {side} at {level}"
                    kernel.bind(launch, buffers[side])
                    buffers[side].reset_outputs()
                    kernel.launch()
                    buffers[side].read_outputs(results[level][side])
                times[level] = interleaved_times(kernels)
            for each in buffers.values():
                each.free()
        for level, kernels in built.items():
            yield {
                "name": case.name,
                "level": level,
                "device": self.devices["translated"].name,
                "milliseconds": times[level],
                "registers": {side: kernel.registers for side, kernel in kernels.items()},
                **self.compared(case, launch, results[level]),
            }

    def compared(self, case: Case, launch: Launch, results: dict[str, Results]) -> Record:
        found: Record = {}
        if "native" in results:
            pairs = [(v, results["translated"][name]) for name, v in results["native"].items()]
            found["ulps"] = max(ulps_apart(a, b) for a, b in pairs)
            found["is_blank"] = not any(a.any() for a, _ in pairs)
            if found["ulps"]:
                found["of_largest"] = max(
                    float(abs(a - b.astype("f8")).max() / abs(a).max()) for a, b in pairs
                )
        if self.settings["small"]:
            found["unlike_reference"] = [
                side
                for side, result in results.items()
                if any(case.mismatch(result[n], v) for n, v in launch.expected().items())
            ]
        return found


def interleaved_times(kernels: dict[str, Any]) -> dict[str, list[float]]:
    times: dict[str, list[float]] = {side: [] for side in kernels}
    deadline = time.monotonic() + TIMING_SECONDS
    for turn in range(MOST_ROUNDS):
        for side in sorted(kernels, reverse=turn % 2 == 1):
            times[side].append(kernels[side].milliseconds())
        if turn >= 1 and time.monotonic() > deadline:
            break
    return times


def main() -> None:
    # Whatever a driver prints must not mix with the answers.
    answers = os.fdopen(os.dup(sys.stdout.fileno()), "w")
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())
    worker = Worker(json.loads(sys.argv[1]))
    for line in sys.stdin:
        name, *levels = line.split()
        try:
            print(json.dumps(list(worker.measure(CASES[name], levels))), file=answers, flush=True)
        except Exception as error:
            print(json.dumps(f"{worker.stage}: {error}"), file=answers, flush=True)
            break
    os._exit(0)


if __name__ == "__main__":
    main()
