"""The few OpenCL calls that a plain run needs, by ctypes, since GPU hosts often lack PyOpenCL."""

import ctypes
from collections.abc import Sequence
from ctypes import byref, c_float, c_int, c_size_t, c_uint, c_uint64, c_void_p

import numpy as np

DEVICE_TYPES = {"cpu": 2, "gpu": 4}
READ_WRITE = 1


class LocalBytes(int):
    """The argument for a `local` pointer."""


Argument = c_void_p | c_int | c_float | LocalBytes


class PlainDevice:
    """The first device of a kind, with one queue and one program."""

    def __init__(self, kind: str, source: str):
        self.library = ctypes.CDLL("libOpenCL.so.1")
        platforms, count, device = (c_void_p * 16)(), c_uint(), c_void_p()
        self.call("clGetPlatformIDs", len(platforms), platforms, byref(count))
        wanted = c_uint64(DEVICE_TYPES[kind])
        assert any(
            self.library.clGetDeviceIDs(c_void_p(platform), wanted, 1, byref(device), None) == 0
            for platform in platforms[: count.value]
        ), f"OpenCL shows no {kind}"
        self.context = self.create("Context", None, 1, byref(device), None, None)
        self.queue = self.create("CommandQueue", self.context, device, c_uint64(0))
        text = ctypes.c_char_p(source.encode())
        self.program = self.create("ProgramWithSource", self.context, 1, byref(text), None)
        self.call("clBuildProgram", self.program, 0, None, b"", None, None)
        self.kernels: dict[str, c_void_p] = {}

    def call(self, name: str, *arguments: object) -> None:
        status = getattr(self.library, name)(*arguments)
        assert status == 0, f"{name} gave {status}"

    def create(self, what: str, *arguments: object) -> c_void_p:
        function, status = getattr(self.library, f"clCreate{what}"), c_int()
        function.restype = c_void_p
        made = function(*arguments, byref(status))
        assert status.value == 0, f"clCreate{what} gave {status.value}"
        return c_void_p(made)

    def zeros(self, size: int) -> c_void_p:
        buffer = self.create("Buffer", self.context, c_uint64(READ_WRITE), c_size_t(size), None)
        self.write(buffer, np.zeros(size, np.uint8))
        return buffer

    def release(self, buffer: c_void_p) -> None:
        self.call("clReleaseMemObject", buffer)

    def copy(self, name: str, buffer: c_void_p, values: np.ndarray) -> None:
        assert values.flags.c_contiguous
        span = c_size_t(0), c_size_t(values.nbytes), c_void_p(values.ctypes.data)
        self.call(name, self.queue, buffer, True, *span, 0, None, None)

    def read(self, buffer: c_void_p, values: np.ndarray) -> None:
        self.copy("clEnqueueReadBuffer", buffer, values)

    def write(self, buffer: c_void_p, values: np.ndarray) -> None:
        self.copy("clEnqueueWriteBuffer", buffer, values)

    def launch(
        self, name: str, arguments: Sequence[Argument], sizes: Sequence[int], local: int | None
    ) -> None:
        if name not in self.kernels:
            self.kernels[name] = self.create("Kernel", self.program, name.encode())
        kernel = self.kernels[name]
        for index, value in enumerate(arguments):
            if isinstance(value, LocalBytes):
                self.call("clSetKernelArg", kernel, index, c_size_t(value), None)
            else:
                size = c_size_t(ctypes.sizeof(value))
                self.call("clSetKernelArg", kernel, index, size, byref(value))
        group = byref(c_size_t(local)) if local else None
        shape = len(sizes), None, (c_size_t * len(sizes))(*sizes), group
        self.call("clEnqueueNDRangeKernel", self.queue, kernel, *shape, 0, None, None)
