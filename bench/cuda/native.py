"""Runs PTX through the CUDA driver."""

import ctypes
from ctypes import byref, c_char_p, c_float, c_int, c_size_t, c_uint, c_uint64, c_void_p
from pathlib import Path

import numpy as np

from bench.cuda.arguments import Buffers, CValue, address_of, struct_bytes
from tests.cuda.corpus.case import Launch, Output, Struct

FUNC_ATTRIBUTE_NUM_REGS = 4


class Device:
    def __init__(self) -> None:
        self.driver = ctypes.CDLL("libcuda.so.1")
        self.call("cuInit", c_uint(0))
        device = self.make("cuDeviceGet", c_int, c_int(0))
        self.call("cuCtxSetCurrent", self.make("cuDevicePrimaryCtxRetain", c_void_p, device))

    def call(self, function: str, *arguments: CValue) -> None:
        if status := getattr(self.driver, function)(*arguments):
            name = c_char_p()
            self.driver.cuGetErrorName(status, byref(name))
            raise RuntimeError(f"{function}: {(name.value or b'error').decode()} ({status})")

    def make(self, function: str, kind: CValue, *arguments: CValue) -> CValue:
        """For a function that gives its result through its first parameter."""
        result = kind()
        self.call(function, byref(result), *arguments)
        return result

    def allocate(self, size: int) -> c_uint64:
        return self.make("cuMemAlloc_v2", c_uint64, c_size_t(size))

    def free(self, buffer: c_uint64) -> None:
        self.call("cuMemFree_v2", buffer)

    def clear(self, buffer: c_uint64, size: int) -> None:
        self.call("cuMemsetD8_v2", buffer, ctypes.c_ubyte(0), c_size_t(size))

    def write(self, buffer: c_uint64, values: np.ndarray) -> None:
        self.call("cuMemcpyHtoD_v2", buffer, address_of(values), c_size_t(values.nbytes))

    def read(self, buffer: c_uint64, values: np.ndarray) -> None:
        self.call("cuMemcpyDtoH_v2", address_of(values), buffer, c_size_t(values.nbytes))


class Kernel:
    def __init__(self, device: Device, ptx: Path, entry: str) -> None:
        self.device = device
        self.module = device.make("cuModuleLoadData", c_void_p, ptx.read_bytes())
        self.function = device.make("cuModuleGetFunction", c_void_p, self.module, entry.encode())
        self.registers: int | None = device.make(
            "cuFuncGetAttribute", c_int, FUNC_ATTRIBUTE_NUM_REGS, self.function
        ).value
        self.events = [device.make("cuEventCreate", c_void_p, c_uint(0)) for _ in range(2)]

    def bind(self, launch: Launch, buffers: Buffers) -> None:
        for name, values in launch.variables.items():
            size = c_size_t()
            variable = self.device.make(
                "cuModuleGetGlobal_v2", c_uint64, byref(size), self.module, name.encode()
            )
            if size.value != values.nbytes:
                raise RuntimeError(f"'{name}' has {size.value} bytes, not {values.nbytes}")
            self.device.write(variable, values)

        def bytes_of(value: np.generic | np.ndarray | Output | Struct) -> bytes:
            if isinstance(value, Struct):
                return struct_bytes(value, lambda array: buffers.of(array).value)
            return value.tobytes() if isinstance(value, np.generic) else bytes(buffers.of(value))

        self.values = [ctypes.create_string_buffer(bytes_of(v)) for v in launch.arguments.values()]
        self.pointers = (c_void_p * len(self.values))(*map(ctypes.addressof, self.values))
        sizes = (*(*launch.groups, 1, 1)[:3], *(*launch.local, 1, 1)[:3], launch.shared)
        self.sizes = [c_uint(size) for size in sizes]

    def launch(self) -> None:
        self.device.call("cuLaunchKernel", self.function, *self.sizes, None, self.pointers, None)

    def milliseconds(self) -> float:
        """Times the second of two launches, so that the device never waits for the host."""
        for event in self.events:
            self.launch()
            self.device.call("cuEventRecord", event, None)
        self.device.call("cuEventSynchronize", self.events[1])
        return float(self.device.make("cuEventElapsedTime", c_float, *self.events).value)
