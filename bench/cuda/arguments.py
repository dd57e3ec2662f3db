"""A launch's arguments, as both drivers take them."""

from collections.abc import Callable
from ctypes import c_void_p
from typing import Any, Protocol

import numpy as np

from tests.cuda.corpus.case import Launch, Output, Struct

# A ctypes object or type, or a Python value that ctypes converts.
CValue = Any


class Device(Protocol):
    def allocate(self, size: int) -> CValue: ...
    def free(self, buffer: CValue) -> None: ...
    def clear(self, buffer: CValue, size: int) -> None: ...
    def write(self, buffer: CValue, values: np.ndarray) -> None: ...
    def read(self, buffer: CValue, values: np.ndarray) -> None: ...


def address_of(values: np.ndarray) -> c_void_p:
    if not values.flags.c_contiguous:
        raise ValueError("an array that is passed to a kernel must be contiguous")
    return c_void_p(values.ctypes.data)


def struct_bytes(struct: Struct, pointer_to: Callable[[np.ndarray], int]) -> bytes:
    fields = [
        np.array(pointer_to(value), "u8") if isinstance(value, np.ndarray) else np.array(value)
        for value in struct.fields.values()
    ]
    layout = np.dtype([(f"f{i}", f.dtype, f.shape) for i, f in enumerate(fields)], align=True)
    packed = np.zeros(1, layout)
    packed[0] = tuple(fields)
    return packed.tobytes()


def outputs_of(launch: Launch) -> dict[str, Output]:
    return {name: value for name, value in launch.arguments.items() if isinstance(value, Output)}


def size_of(output: Output) -> int:
    return int(np.prod(output.shape)) * int(output.dtype.itemsize)


class Buffers:
    """The buffers of one launch on one device. Each is made when it is first asked for."""

    def __init__(self, device: Device, launch: Launch) -> None:
        self.device, self.outputs = device, outputs_of(launch)
        self.made: dict[int, Any] = {}

    def of(self, value: np.ndarray | Output) -> CValue:
        if id(value) not in self.made:
            size = size_of(value) if isinstance(value, Output) else value.nbytes
            self.made[id(value)] = self.device.allocate(size)
            if not isinstance(value, Output):
                self.device.write(self.made[id(value)], value)
        return self.made[id(value)]

    def reset_outputs(self) -> None:
        for output in self.outputs.values():
            if output.start is None:
                self.device.clear(self.of(output), size_of(output))
            else:
                self.device.write(self.of(output), output.start)

    def read_outputs(self, into: dict[str, np.ndarray]) -> None:
        for name, output in self.outputs.items():
            self.device.read(self.of(output), into[name])

    def free(self) -> None:
        while self.made:
            self.device.free(self.made.popitem()[1])
