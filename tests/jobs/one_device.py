"""Runs unchanged kernels plainly on one OpenCL device, as the reference for dcl's results."""

import functools
from collections.abc import Sequence

import numpy as np
import pyopencl as cl

Sizes = Sequence[int] | None


@functools.cache
def _queue() -> cl.CommandQueue:
    return cl.CommandQueue(cl.Context(dev_type=cl.device_type.CPU))


@functools.cache
def _program(source: str) -> cl.Program:
    return cl.Program(_queue().context, source).build()


def launch(
    source: str,
    kernel: str,
    arguments: Sequence[object],
    over: Sizes,
    local: Sizes = None,
    offset: Sizes = None,
) -> None:
    """Arrays are passed as buffers, and changed in place."""
    flags = cl.mem_flags.READ_WRITE | cl.mem_flags.COPY_HOST_PTR
    passed = [
        cl.Buffer(_queue().context, flags, hostbuf=a) if isinstance(a, np.ndarray) else a
        for a in arguments
    ]
    getattr(_program(source), kernel)(_queue(), over, local, *passed, global_offset=offset)
    for array, buffer in zip(arguments, passed, strict=True):
        if isinstance(array, np.ndarray):
            cl.enqueue_copy(_queue(), array, buffer)
