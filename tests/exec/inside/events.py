"""Queues, events and threads."""

import ctypes
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pyopencl as cl
import pytest

from tests.exec.inside.device import buffer_of, built, context, queue, read

N = 3072
STEP = "kernel void step_on(global uint* a, uint by) { a += get_global_id(0); *a = 3 * *a + by; }"
COMPLETE = cl.command_execution_status.COMPLETE
PROPERTIES = cl.command_queue_properties


def step(on, values, by, after=None):
    return built(STEP).step_on(on, (N,), None, values, np.uint32(by), wait_for=after)


def zeros():
    return buffer_of(np.zeros(N, "u4"))


def test_a_user_event_holds_its_queue_and_no_other():
    values, gate, other = zeros(), cl.UserEvent(context), cl.CommandQueue(context)
    held = step(other, values, 1, [gate])
    behind = step(other, values, 2)
    step(queue, values, 5).wait()
    assert min(held.command_execution_status, behind.command_execution_status) > COMPLETE
    gate.set_status(COMPLETE)
    step(queue, values, 0, [behind])
    assert set(read(values)) == {((5 * 3 + 1) * 3 + 2) * 3}


def test_an_out_of_order_queue_goes_round_a_held_command_up_to_a_barrier():
    loose = cl.CommandQueue(context, properties=PROPERTIES.OUT_OF_ORDER_EXEC_MODE_ENABLE)
    values, gate = zeros(), cl.UserEvent(context)
    step(loose, values, 1, [gate])
    step(loose, values, 5).wait()
    cl.enqueue_barrier(loose)
    step(loose, values, 2)
    threading.Timer(0.05, gate.set_status, [COMPLETE]).start()
    loose.finish()
    assert set(read(values)) == {(5 * 3 + 1) * 3 + 2}


def test_a_failed_user_event_fails_what_waits_for_it():
    values, gate = zeros(), cl.UserEvent(context)
    second = step(queue, values, 1, [step(queue, values, 1, [gate])])
    gate.set_status(-5)
    with pytest.raises(cl.Error, match="EXEC_STATUS_ERROR"):
        second.wait()
    assert set(read(values)) == {0}


def test_an_event_completes_for_a_program_that_only_polls_or_has_a_callback():
    polled = step(queue, zeros(), 1)
    while polled.command_execution_status != COMPLETE:
        time.sleep(0.001)
    values, found, called = zeros(), np.zeros(N, "u4"), threading.Event()
    step(queue, values, 7)
    reading = cl.enqueue_copy(queue, found, values, is_blocking=False)
    reading.set_callback(COMPLETE, lambda status: called.set())
    assert called.wait(60)
    assert set(found) == {7}


def test_a_blocking_write_ends_the_events_before_it_and_frees_its_memory():
    values, given = zeros(), np.full(N, 4, "u4")
    earlier = step(queue, values, 1)
    # PyOpenCL would ask for the write's own event.
    handles = ctypes.c_void_p(queue.int_ptr), ctypes.c_void_p(values.int_ptr)
    stretch = ctypes.c_size_t(0), ctypes.c_size_t(given.nbytes), ctypes.c_void_p(given.ctypes.data)
    write = ctypes.CDLL("libOpenCL.so.1").clEnqueueWriteBuffer
    assert write(*handles, 1, *stretch, 0, None, None) == 0
    assert earlier.command_execution_status == COMPLETE
    given[:] = 5
    assert write(*handles, 1, *stretch, 0, None, None) == 0
    given[:] = 6
    assert set(read(values)) == {5}


def test_a_callback_that_waits_holds_up_no_call():
    """PyOpenCL gives each callback a thread of its own, so this one is set without it."""
    pool, called = threading.Lock(), threading.Event()

    @ctypes.CFUNCTYPE(None, ctypes.c_void_p, ctypes.c_int, ctypes.c_void_p)
    def give_back(*_):
        if pool.acquire(timeout=60):
            called.set()

    values = zeros()
    with pool:
        event = step(queue, values, 1)
        library = ctypes.CDLL("libOpenCL.so.1")
        assert library.clSetEventCallback(ctypes.c_void_p(event.int_ptr), 0, give_back, None) == 0
        assert set(read(values)) == {1}
        polled = step(queue, values, 1)
        while polled.command_execution_status != COMPLETE:
            time.sleep(0.001)
    assert called.wait(60)


def test_profiled_commands_have_times_in_order():
    timed = cl.CommandQueue(context, properties=PROPERTIES.PROFILING_ENABLE)
    values = zeros()
    first, second = step(timed, values, 1), step(timed, values, 1)
    timed.finish()
    times = [first.profile.queued, first.profile.submit, first.profile.start, first.profile.end]
    times += [second.profile.start, second.profile.end]
    assert times == sorted(times)
    assert first.profile.end > first.profile.start
    untimed = step(queue, values, 1)
    untimed.wait()
    with pytest.raises(cl.Error, match="PROFILING_INFO_NOT_AVAILABLE"):
        untimed.get_profiling_info(cl.profiling_info.END)


def test_threads_build_launch_and_read_at_once():
    def work(number):
        own = queue if number % 2 == 0 else cl.CommandQueue(context)
        kernel = cl.Program(context, STEP).build().step_on
        expected = 0
        for _ in range(20):
            values = buffer_of(np.full(N, expected, "u4"))
            for _ in range(10):
                kernel(own, (N,), None, values, np.uint32(number))
                expected = (3 * expected + number) % 2**32
            assert set(read(values, "u4", own)) == {expected}

    with ThreadPoolExecutor(6) as pool:
        list(pool.map(work, range(6)))
