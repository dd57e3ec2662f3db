"""The first OpenCL device. The files here are host programs, which test_api.py runs under dcl."""

import functools

import numpy as np
import pyopencl as cl

context = cl.Context(dev_type=cl.device_type.GPU)
device = context.devices[0]
queue = cl.CommandQueue(context)
flags = cl.mem_flags


@functools.cache
def built(source, options=""):
    return cl.Program(context, source).build(options)


def buffer_of(values):
    return cl.Buffer(context, flags.COPY_HOST_PTR, hostbuf=np.ascontiguousarray(values))


def read(buffer, dtype=np.int32, on=queue):
    values = np.empty(buffer.size // np.dtype(dtype).itemsize, dtype)
    cl.enqueue_copy(on, values, buffer)
    return values
