"""Each call gets the error code that OpenCL 1.2 gives it, and the device works afterwards."""

import ctypes
from ctypes import byref, c_int, c_size_t, c_void_p

import numpy as np
import pyopencl as cl
import pytest

from tests.exec.inside.device import buffer_of, built, context, device, flags, queue, read

library = ctypes.CDLL("libOpenCL.so.1")
SOURCE = """kernel void k(global int* a, local int* b, int c) { a[get_global_id(0)] = c; }
kernel __attribute__((reqd_work_group_size(4, 1, 1))) void fixed() {}"""
BUFFER = buffer_of(np.zeros(256, "i4"))
HIDDEN = cl.Buffer(context, flags.HOST_NO_ACCESS | flags.READ_ONLY, 1024)
PART = BUFFER.get_sub_region(128, 128)
OTHER = cl.Context([device])
FOREIGN, FOREIGN_EVENT = cl.Buffer(OTHER, 0, 1024), cl.UserEvent(OTHER)
PROGRAM, UNBUILT = built(SOURCE), cl._cl._Program(context, SOURCE)
KERNEL, UNSET, GREEDY, FIXED = PROGRAM.k, PROGRAM.k, PROGRAM.k, PROGRAM.fixed
KERNEL.set_args(BUFFER, cl.LocalMemory(4), np.int32(3))
GREEDY.set_args(BUFFER, cl.LocalMemory(1 << 62), np.int32(3))
HOST = ctypes.create_string_buffer(4096)
NO_EVENTS = (0, None, None)
HUGE = 2**64 - 1


def sizes(*values):
    return (c_size_t * len(values))(*values)


def code_of(name, *arguments):
    def passed(value):
        if isinstance(value, int):
            return c_size_t(value)
        return c_void_p(value.int_ptr) if hasattr(value, "int_ptr") else value

    function, code = getattr(library, "cl" + name), c_int(1)
    if not name.startswith(("Create", "EnqueueMap", "Link")):
        return function(*map(passed, arguments))
    function(*map(passed, arguments), byref(code))
    return code.value


def launch(kernel, dimensions, offset, items, group):
    return "EnqueueNDRangeKernel", queue, kernel, dimensions, offset, items, group, *NO_EVENTS


def reading(buffer, offset, count, host=HOST, events=NO_EVENTS):
    return "EnqueueReadBuffer", queue, buffer, 1, offset, count, host, *events


def rectangle(origin, region, row):
    places = sizes(*origin), sizes(0, 0, 0), sizes(*region), row, 0, 0, 0
    return "EnqueueReadBufferRect", queue, BUFFER, 1, *places, HOST, *NO_EVENTS


CASES = {
    "INVALID_VALUE": [
        ("GetDeviceInfo", device, 0x7777, 8, HOST, None),
        ("GetDeviceInfo", device, cl.device_info.NAME, 1, HOST, None),
        ("CreateBuffer", context, flags.READ_ONLY | flags.WRITE_ONLY, 4, None),
        ("CreateSubBuffer", BUFFER, 0, 0x1220, sizes(1024, 4)),
        ("CreateSubBuffer", HIDDEN, flags.WRITE_ONLY, 0x1220, sizes(0, 4)),
        ("CreateProgramWithSource", context, 1, sizes(0), None),
        reading(BUFFER, 1021, 4),
        reading(BUFFER, HUGE, 2),
        reading(PART, 0, 129),
        reading(BUFFER, 0, 4, None),
        rectangle((0, 0, 0), (8, 2, 1), 4),
        rectangle((0, 0, 0), (8, 200, 1), 8),
        rectangle((0, HUGE, 0), (8, 2, 1), 8),
        rectangle((0, 0, 0), (8, 0, 1), 8),
        ("EnqueueFillBuffer", queue, BUFFER, HOST, 3, 0, 6, *NO_EVENTS),
        ("EnqueueUnmapMemObject", queue, BUFFER, HOST, *NO_EVENTS),
        ("SetUserEventStatus", FOREIGN_EVENT, 1),
    ],
    "INVALID_CONTEXT": [
        ("CreateBuffer", queue, 0, 4, None),
        reading(FOREIGN, 0, 4),
        reading(BUFFER, 0, 4, events=(1, sizes(FOREIGN_EVENT.int_ptr), None)),
    ],
    "INVALID_DEVICE": [("CreateCommandQueue", context, queue, 0)],
    "INVALID_COMMAND_QUEUE": [("Finish", BUFFER)],
    "INVALID_MEM_OBJECT": [
        reading(KERNEL, 0, 4),
        reading(0x1234, 0, 4),
        ("CreateSubBuffer", PART, 0, 0x1220, sizes(0, 4)),
        ("SetKernelArg", UNSET, 0, 8, sizes(0x1234)),
    ],
    "INVALID_BUFFER_SIZE": [("CreateBuffer", context, 0, n, None) for n in (0, HUGE)],
    "INVALID_HOST_PTR": [("CreateBuffer", context, flags.USE_HOST_PTR, 4, None)],
    "MISALIGNED_SUB_BUFFER_OFFSET": [("CreateSubBuffer", BUFFER, 0, 0x1220, sizes(4, 4))],
    "MEM_COPY_OVERLAP": [("EnqueueCopyBuffer", queue, BUFFER, PART, 100, 0, 64, *NO_EVENTS)],
    "INVALID_EVENT_WAIT_LIST": [
        reading(BUFFER, 0, 4, events=(1, None, None)),
        reading(BUFFER, 0, 4, events=(1, sizes(BUFFER.int_ptr), None)),
    ],
    "INVALID_OPERATION": [
        reading(HIDDEN, 0, 4),
        ("EnqueueMapBuffer", queue, HIDDEN, 1, cl.map_flags.WRITE, 0, 4, *NO_EVENTS),
        ("BuildProgram", PROGRAM, 0, None, None, None, None),
        ("CreateImage", context, 0, HOST, HOST, None),
        ("CreateSampler", context, 0, 0x1130, 0x1140),
        ("CreatePipe", context, 0, 4, 4, None),
    ],
    "INVALID_BUILD_OPTIONS": [
        ("BuildProgram", UNBUILT, 0, None, words, None, None)
        for words in (b"-cl-quick", b"-cl-std=CL2.0", b'-D "open')
    ],
    "INVALID_PROGRAM_EXECUTABLE": [("CreateKernel", UNBUILT, b"k")],
    "INVALID_KERNEL_NAME": [("CreateKernel", PROGRAM, b"other")],
    "INVALID_ARG_INDEX": [("SetKernelArg", UNSET, 3, 4, HOST)],
    "INVALID_ARG_SIZE": [("SetKernelArg", UNSET, 2, 8, HOST), ("SetKernelArg", UNSET, 1, 0, None)],
    "INVALID_ARG_VALUE": [("SetKernelArg", UNSET, 2, 4, None), ("SetKernelArg", UNSET, 1, 4, HOST)],
    "INVALID_KERNEL_ARGS": [launch(UNSET, 1, None, sizes(4), None)],
    "INVALID_WORK_DIMENSION": [launch(KERNEL, 4, None, sizes(1, 1, 1, 1), None)],
    "INVALID_GLOBAL_WORK_SIZE": [
        launch(KERNEL, 1, None, None, None),
        launch(KERNEL, 2, None, sizes(1 << 40, 1 << 40), None),
    ],
    "INVALID_GLOBAL_OFFSET": [launch(KERNEL, 1, sizes(HUGE), sizes(4), None)],
    "INVALID_WORK_ITEM_SIZE": [launch(KERNEL, 1, None, sizes(1 << 20), sizes(1 << 20))],
    "INVALID_WORK_GROUP_SIZE": [
        launch(KERNEL, 1, None, sizes(10), sizes(4)),
        launch(KERNEL, 1, None, sizes(10), sizes(0)),
        launch(KERNEL, 2, None, sizes(512, 512), sizes(512, 512)),
        launch(FIXED, 1, None, sizes(8), sizes(8)),
        launch(FIXED, 1, None, sizes(8), None),
    ],
    "OUT_OF_RESOURCES": [launch(GREEDY, 1, None, sizes(4), sizes(4))],
}


@pytest.mark.parametrize(("code", "call"), [(c, call) for c in CASES for call in CASES[c]])
def test_a_wrong_call_is_refused(code, call):
    assert code_of(*call) == getattr(cl.status_code, code)


def test_a_released_buffer_is_refused_everywhere():
    gone, kernel = cl.Buffer(context, 0, 64), PROGRAM.k
    handle = gone.int_ptr
    assert code_of("SetKernelArg", kernel, 0, 8, sizes(handle)) == 0
    kernel.set_arg(1, cl.LocalMemory(4))
    kernel.set_arg(2, np.int32(1))
    gone.release()
    assert code_of("ReleaseMemObject", handle) == cl.status_code.INVALID_MEM_OBJECT
    assert code_of(*launch(kernel, 1, None, sizes(4), None)) == cl.status_code.INVALID_KERNEL_ARGS


def test_no_more_is_allocated_than_the_ranks_have():
    largest = device.max_mem_alloc_size // 2
    with pytest.raises(cl.MemoryError, match="MEM_OBJECT_ALLOCATION_FAILURE"):
        [cl.Buffer(context, 0, largest) for _ in range(device.global_mem_size // largest + 1)]


def test_images_are_reported_as_unsupported():
    assert not device.image_support
    program = built("kernel void k(read_only image2d_t picture) {} kernel void plain() {}")
    assert "images" in program.get_build_info(device, cl.program_build_info.LOG)
    assert code_of("CreateKernel", program, b"k") == cl.status_code.INVALID_KERNEL_DEFINITION
    assert code_of("CreateKernel", program, b"plain") == 0


def test_the_device_still_works():
    cl.enqueue_nd_range_kernel(queue, KERNEL, (256,), None)
    assert set(read(BUFFER)) == {3}
