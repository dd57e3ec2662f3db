"""A host program that uses PyOpenCL and CLBlast, and saves their results in the file named."""

import ctypes
import sys
from ctypes import byref, c_float, c_size_t, c_void_p

import numpy as np
import pyopencl as cl
from pyopencl import array
from pyopencl.elementwise import ElementwiseKernel
from pyopencl.scan import InclusiveScanKernel

ROW_MAJOR, PLAIN = 101, 111


def blas(queue, name, *arguments):
    def passed(value):
        if isinstance(value, array.Array):
            return c_void_p(value.data.int_ptr)
        return c_float(value) if isinstance(value, float) else c_size_t(value)

    function = getattr(ctypes.CDLL("libclblast.so.1"), "CLBlast" + name)
    assert function(*map(passed, arguments), byref(c_void_p(queue.int_ptr)), None) == 0


def results(queue):
    """Values are small whole numbers, so sums are exact in whatever order a device takes them."""
    random = np.random.default_rng(1)

    def given(*shape):
        return array.to_device(queue, random.integers(-8, 9, shape).astype("f4"))

    x, y, out = given(1 << 17), given(1 << 17), given(1 << 17)
    yield "arithmetic", (x * y + 2) / 3 - x[::1]
    yield "slices", x[1000:90000] + y[7:89007]
    body = "z[i] = sin(x[i]) * y[i]"
    ElementwiseKernel(queue.context, "float* x, float* y, float* z", body)(x, y, out)
    yield "element-wise", out
    yield "dot", array.dot(x, y)
    yield "max", array.max(out)
    yield "scan", InclusiveScanKernel(queue.context, np.float32, "a+b", "0")(x.copy())

    blas(queue, "Saxpy", len(x), 3.0, x, 0, 1, y, 0, 1)
    yield "axpy", y
    m, n, k = 384, 256, 320
    a, b, c, v, w = given(m, k), given(k, n), given(m, n), given(k), given(m)
    blas(queue, "Sgemv", ROW_MAJOR, PLAIN, m, k, 2.0, a, 0, k, v, 0, 1, 1.0, w, 0, 1)
    yield "gemv", w
    blas(queue, "Sgemm", ROW_MAJOR, PLAIN, PLAIN, m, n, k, 1.0, a, 0, k, b, 0, n, 2.0, c, 0, n)
    yield "gemm", c


if __name__ == "__main__":
    first = cl.CommandQueue(cl.Context(cl.get_platforms()[0].get_devices()[:1]))
    np.savez(sys.argv[1], **{name: values.get() for name, values in results(first)})
