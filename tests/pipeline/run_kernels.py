"""Runs kernels from a pickle in a process of its own, as a wrong one may hang or crash it."""

import pickle
import sys
from pathlib import Path

import numpy as np
import pyopencl as cl


def main() -> None:
    path = Path(sys.argv[1])
    source, launches = pickle.loads(path.read_bytes())
    context = cl.Context(cl.get_platforms()[0].get_devices()[:1])
    queue = cl.CommandQueue(context)
    program = cl.Program(context, source).build(["-cl-std=CL1.2", "-w", *sys.argv[2:]])
    flags = cl.mem_flags.READ_WRITE | cl.mem_flags.COPY_HOST_PTR
    for name, items, group, arguments in launches:
        passed = [
            cl.Buffer(context, flags, hostbuf=given) if isinstance(given, np.ndarray) else given
            for given in arguments
        ]
        cl.Kernel(program, name)(queue, (items,), (group,), *passed)
        for given, buffer in zip(arguments, passed, strict=True):
            if isinstance(given, np.ndarray):
                cl.enqueue_copy(queue, given, buffer)
    path.write_bytes(pickle.dumps([arguments for *_, arguments in launches]))


if __name__ == "__main__":
    main()
