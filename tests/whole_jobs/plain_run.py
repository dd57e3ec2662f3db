"""Carries out a random job's statements plainly, on one OpenCL device, with no part of dcl."""

import ctypes
import functools
from collections.abc import Mapping, Sequence

import numpy as np

from tests.whole_jobs.kernels import SOURCE
from tests.whole_jobs.opencl import Argument, LocalBytes, PlainDevice


@functools.cache
def _device(kind: str) -> PlainDevice:
    return PlainDevice(kind, SOURCE)


class PlainRun:
    def __init__(self, kind: str, given: Mapping[str, np.ndarray], values: Mapping[str, int]):
        self.device = _device(kind)
        self.given = given
        # The job's parameters, and its variables as they change.
        self.values = dict(values)
        self.stored: dict[str, np.ndarray] = {}
        self.buffers = {name: self.device.zeros(like.nbytes) for name, like in given.items()}

    def close(self) -> None:
        for buffer in self.buffers.values():
            self.device.release(buffer)

    def value(self, expression: object) -> int:
        """For an expression whose text means the same in Python, once its `/` rounds down."""
        return int(eval(str(expression).replace("/", "//"), {}, self.values))

    def get(self, name: str) -> np.ndarray:
        values = np.empty_like(self.given[name])
        self.device.read(self.buffers[name], values)
        return values

    def put(self, name: str, values: np.ndarray) -> None:
        self.device.write(self.buffers[name], values)

    def argument(self, given: object) -> Argument:
        if isinstance(given, float):
            return ctypes.c_float(given)
        if str(given).startswith("local("):
            return LocalBytes(4 * self.value(str(given).removeprefix("local")))
        return self.buffers.get(str(given)) or ctypes.c_int(self.value(given))

    def launch(
        self, kernel: str, arguments: Sequence[object], over: Sequence[str], local: int | None
    ) -> None:
        sizes = [self.value(size) for size in over]
        self.device.launch(kernel, list(map(self.argument, arguments)), sizes, local)
