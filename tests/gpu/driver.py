"""Asks NVIDIA's driver about the first GPU, with no part of dcl.

    python3 driver.py [BYTES]

It prints the free and the total bytes. Given a number, it first takes all free memory but that
much, and holds it until its input ends. It is a process of its own since a context takes memory.
"""

import ctypes
import sys
from ctypes import byref, c_int, c_size_t, c_void_p


def main() -> None:
    library = ctypes.CDLL("libcuda.so.1")

    def call(name: str, *arguments: object) -> None:
        if status := getattr(library, name)(*arguments):
            sys.exit(f"{name} gave {status}")

    device, context, free, total = c_int(), c_void_p(), c_size_t(), c_size_t()
    call("cuInit", 0)
    call("cuDeviceGet", byref(device), 0)
    call("cuDevicePrimaryCtxRetain", byref(context), device)
    call("cuCtxSetCurrent", context)
    call("cuMemGetInfo_v2", byref(free), byref(total))
    if len(sys.argv) > 1:
        taken = c_size_t(max(free.value - int(sys.argv[1]), 1))
        call("cuMemAlloc_v2", byref(c_void_p()), taken)
        call("cuMemGetInfo_v2", byref(free), byref(total))
    print(free.value, total.value, flush=True)
    if len(sys.argv) > 1:
        sys.stdin.read()


if __name__ == "__main__":
    main()
