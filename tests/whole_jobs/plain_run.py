"""Carries out a random job's statements plainly, on one OpenCL device, with no part of dcl."""

import functools
from collections.abc import Mapping, Sequence

import numpy as np
import pyopencl as cl

from tests.whole_jobs.kernels import SOURCE


@functools.cache
def _device(kind: str) -> tuple[cl.CommandQueue, dict[str, cl.Kernel]]:
    wanted = cl.device_type.GPU if kind == "gpu" else cl.device_type.CPU
    devices = [d for p in cl.get_platforms() for d in p.get_devices() if d.type & wanted]
    context = cl.Context(devices[:1])
    kernels = cl.Program(context, SOURCE).build().all_kernels()
    return cl.CommandQueue(context), {kernel.function_name: kernel for kernel in kernels}


class PlainRun:
    def __init__(self, kind: str, given: Mapping[str, np.ndarray], values: Mapping[str, int]):
        self.queue, self.kernels = _device(kind)
        self.given = given
        # The job's parameters, and its variables as they change.
        self.values = dict(values)
        self.stored: dict[str, np.ndarray] = {}
        flags = cl.mem_flags.COPY_HOST_PTR
        self.buffers = {
            name: cl.Buffer(self.queue.context, flags, hostbuf=np.zeros_like(like))
            for name, like in given.items()
        }

    def value(self, expression: object) -> int:
        """For an expression whose text means the same in Python, once its `/` rounds down."""
        return int(eval(str(expression).replace("/", "//"), {}, self.values))

    def get(self, name: str) -> np.ndarray:
        values = np.empty_like(self.given[name])
        cl.enqueue_copy(self.queue, values, self.buffers[name])
        return values

    def put(self, name: str, values: np.ndarray) -> None:
        cl.enqueue_copy(self.queue, self.buffers[name], values)

    def argument(self, given: object) -> object:
        if isinstance(given, float):
            return np.float32(given)
        if str(given).startswith("local("):
            return cl.LocalMemory(4 * self.value(str(given).removeprefix("local")))
        return self.buffers.get(str(given)) or np.int32(self.value(given))

    def launch(
        self, kernel: str, arguments: Sequence[object], over: Sequence[str], local: int | None
    ) -> None:
        sizes = [self.value(size) for size in over]
        passed = map(self.argument, arguments)
        self.kernels[kernel](self.queue, sizes, local and [local], *passed)
