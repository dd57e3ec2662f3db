"""Runs the text of `dcl translate` through OpenCL."""

import ctypes
import re
from ctypes import byref, c_char_p, c_int, c_size_t, c_uint, c_uint64, c_void_p
from pathlib import Path
from typing import Any

import numpy as np

from bench.cuda.arguments import Buffers, CValue, address_of, struct_bytes
from tests.cuda.corpus.case import Launch, Struct

DEVICE_TYPES = {"cpu": 2, "gpu": 4}
DEVICE_NAME, DEVICE_EXTENSIONS = 0x102B, 0x1030
QUEUE_PROFILING_ENABLE = 2
MEM_READ_WRITE = 1
PROGRAM_BINARY_SIZES, PROGRAM_BINARIES, PROGRAM_BUILD_LOG = 0x1165, 0x1166, 0x1183
PROFILING_COMMAND_START, PROFILING_COMMAND_END = 0x1282, 0x1283
NO_EVENTS = (c_uint(0), None, None)


class Device:
    def __init__(self, kind: str) -> None:
        self.driver = ctypes.CDLL("libOpenCL.so.1")
        platforms, count, self.id = (c_void_p * 16)(), c_uint(), c_void_p()
        self.call("clGetPlatformIDs", len(platforms), platforms, byref(count))
        wanted = (c_uint64(DEVICE_TYPES[kind]), 1, byref(self.id), None)
        if all(self.driver.clGetDeviceIDs(c_void_p(p), *wanted) for p in platforms[: count.value]):
            raise RuntimeError(f"OpenCL has no {kind}")
        self.name = self.text("clGetDeviceInfo", self.id, DEVICE_NAME)
        self.extensions = self.text("clGetDeviceInfo", self.id, DEVICE_EXTENSIONS)
        self.context = self.make("clCreateContext", None, 1, byref(self.id), None, None)
        self.queue = self.make(
            "clCreateCommandQueue", self.context, self.id, c_uint64(QUEUE_PROFILING_ENABLE)
        )

    def call(self, function: str, *arguments: CValue) -> None:
        if status := getattr(self.driver, function)(*arguments):
            raise RuntimeError(f"{function}: error {status}")

    def make(self, function: str, *arguments: CValue) -> c_void_p:
        """For a function that returns an object, and its status through its last parameter."""
        create, status = getattr(self.driver, function), c_int()
        create.restype = c_void_p
        made = create(*arguments, byref(status))
        if status.value:
            raise RuntimeError(f"{function}: error {status.value}")
        return c_void_p(made)

    def ask(self, function: str, answer: CValue, *question: CValue) -> CValue:
        self.call(function, *question, c_size_t(ctypes.sizeof(answer)), byref(answer), None)
        return answer

    def text(self, function: str, *question: CValue) -> str:
        size = c_size_t()
        self.call(function, *question, c_size_t(0), None, byref(size))
        answer = self.ask(function, ctypes.create_string_buffer(size.value + 1), *question)
        return str(answer.value.decode(errors="replace"))

    def allocate(self, size: int) -> c_void_p:
        return self.make(
            "clCreateBuffer", self.context, c_uint64(MEM_READ_WRITE), c_size_t(size), None
        )

    def free(self, buffer: c_void_p) -> None:
        self.call("clReleaseMemObject", buffer)

    def clear(self, buffer: c_void_p, size: int) -> None:
        pattern = (byref(c_uint(0)), c_size_t(1 if size % 4 else 4))
        self.call(
            "clEnqueueFillBuffer",
            self.queue,
            buffer,
            *pattern,
            c_size_t(0),
            c_size_t(size),
            *NO_EVENTS,
        )

    def write(self, buffer: c_void_p, values: np.ndarray) -> None:
        self.copy("clEnqueueWriteBuffer", buffer, values)

    def read(self, buffer: c_void_p, values: np.ndarray) -> None:
        self.copy("clEnqueueReadBuffer", buffer, values)

    def copy(self, function: str, buffer: c_void_p, values: np.ndarray) -> None:
        span = (c_size_t(0), c_size_t(values.nbytes))
        self.call(function, self.queue, buffer, c_uint(True), *span, address_of(values), *NO_EVENTS)


class Kernel:
    """The only kernel of a file."""

    def __init__(self, device: Device, source: Path) -> None:
        self.device, text = device, source.read_text()
        signature = re.search(r"^kernel .*?void (\w+)\((.*)\) \{$", text, re.MULTILINE)
        if not signature:
            raise RuntimeError(f"{source} has no kernel")
        self.parameters = signature[2].split(", ")
        self.program = device.make(
            "clCreateProgramWithSource", device.context, 1, byref(c_char_p(text.encode())), None
        )
        options = "-cl-std=CL1.2 -cl-fp32-correctly-rounded-divide-sqrt"
        options += " -cl-nv-verbose" if "cl_nv_compiler_options" in device.extensions else ""
        status = device.driver.clBuildProgram(
            self.program, 1, byref(device.id), options.encode(), None, None
        )
        self.log = device.text("clGetProgramBuildInfo", self.program, device.id, PROGRAM_BUILD_LOG)
        if status:
            raise RuntimeError(f"clBuildProgram: error {status}\n{self.log[:1500]}")
        used = re.search(r"Used (\d+) registers", self.log)
        self.registers = int(used[1]) if used else None
        self.kernel = device.make("clCreateKernel", self.program, signature[1].encode())

    def binary(self) -> bytes:
        """From NVIDIA's driver, this is PTX."""
        size = self.device.ask("clGetProgramInfo", c_size_t(), self.program, PROGRAM_BINARY_SIZES)
        binary = ctypes.create_string_buffer(size.value)
        place = c_void_p(ctypes.addressof(binary))
        self.device.ask("clGetProgramInfo", place, self.program, PROGRAM_BINARIES)
        return binary.raw.rstrip(b"\0")

    def bind(self, launch: Launch, buffers: Buffers) -> None:
        """A struct's pointers follow it. Then come variables, and dynamic shared memory."""
        values: list[Any] = []
        for value in launch.arguments.values():
            values.append(value)
            if isinstance(value, Struct):
                values += [v for v in value.fields.values() if isinstance(v, np.ndarray)]
        for index, parameter in enumerate(self.parameters):
            if parameter.startswith("local "):
                self.device.call(
                    "clSetKernelArg", self.kernel, index, c_size_t(launch.shared), None
                )
                continue
            value = (
                values[index] if index < len(values) else launch.variables[parameter.split()[-1]]
            )
            if isinstance(value, Struct):
                data = struct_bytes(value, lambda _: 0)
                if size := re.match(r"bytes(\d+)", parameter):
                    data = data[: int(size[1])]
            else:
                data = (
                    value.tobytes() if isinstance(value, np.generic) else bytes(buffers.of(value))
                )
            self.device.call("clSetKernelArg", self.kernel, index, c_size_t(len(data)), data)
        sizes = c_size_t * len(launch.local)
        items = (groups * each for groups, each in zip(launch.groups, launch.local, strict=True))
        self.range = (len(launch.local), None, sizes(*items), sizes(*launch.local))

    def launch(self, event: CValue = None) -> None:
        self.device.call(
            "clEnqueueNDRangeKernel", self.device.queue, self.kernel, *self.range, 0, None, event
        )

    def milliseconds(self) -> float:
        """Times the second of two launches, as for the native kernel."""
        event = c_void_p()
        self.launch()
        self.launch(byref(event))
        self.device.call("clFinish", self.device.queue)
        start, end = (
            self.device.ask("clGetEventProfilingInfo", c_uint64(), event, moment).value
            for moment in (PROFILING_COMMAND_START, PROFILING_COMMAND_END)
        )
        self.device.call("clReleaseEvent", event)
        return float(end - start) / 1e6
