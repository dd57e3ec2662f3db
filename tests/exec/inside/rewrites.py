"""Writes to buffers that launches have already brought to the devices."""

import numpy as np
import pyopencl as cl
import pytest

from tests.exec.inside.device import buffer_of, built, queue, read

SOURCE = """
#define ID (int)get_global_id(0)
typedef struct { int a, b, c; } triple;
kernel void ahead(global int* to, global const int* from) { to[ID] = from[ID] + from[ID + 700]; }
kernel void mirror(global int* to, global const int* from, int last) { to[ID] = from[last - ID]; }
kernel void gather(global int* to, global const int* from, global const int* at) {
  to[ID] = from[at[ID]];
}
kernel void sum(global int* to, global const triple* of) {
  to[ID] = of[ID].a + of[ID].b + of[ID].c;
}
kernel void bump(global int* a) { a[ID] += 1; }
kernel void bump_bytes(global uchar* a) { a[ID] += 1; }
"""
# Several times as many pieces as the window has room for.
N = 720_000
random = np.random.default_rng(5)


def numbers(count):
    return random.integers(N, size=count, dtype="i4")


def launch(name, items, *arguments):
    getattr(built(SOURCE), name)(queue, (items,), None, *arguments)


@pytest.mark.parametrize("unread", [0, 333])
def test_halos_and_what_no_launch_has_read_get_the_new_values(unread):
    values = numbers(N + 700 + unread)
    given, found = buffer_of(values), buffer_of(numbers(N))
    for _ in range(3):
        launch("ahead", N, found, given)
        np.testing.assert_array_equal(read(found), values[:N] + values[700 : N + 700])
        values = numbers(len(values))
        cl.enqueue_copy(queue, given, values)
    launch("mirror", N, found, given, np.int32(len(values) - 1))
    np.testing.assert_array_equal(read(found), values[::-1][:N])
    np.testing.assert_array_equal(read(given), values)


def test_new_indices_and_new_values_are_both_followed():
    values, at = numbers(N), numbers(30_000)
    given, indices, found = buffer_of(values), buffer_of(at), buffer_of(at)
    for turn in range(5):
        launch("gather", len(at), found, given, indices)
        np.testing.assert_array_equal(read(found), values[at])
        changed, buffer = (at, indices) if turn % 2 == 0 else (values, given)
        changed[:] = numbers(len(changed))
        cl.enqueue_copy(queue, buffer, changed)


@pytest.mark.parametrize("skipped", [0, 5])
def test_a_write_may_begin_within_an_element(skipped):
    values = numbers(3 * N)
    given, found = buffer_of(values), buffer_of(numbers(N))
    launch("sum", N, found, given)
    tail = values.view("u1")[skipped:]
    tail[:] = random.integers(32, size=len(tail))
    cl.enqueue_copy(queue, given, tail, device_offset=skipped)
    launch("sum", N, found, given)
    np.testing.assert_array_equal(read(found), values.reshape(N, 3).sum(axis=1, dtype="i4"))


def test_a_rectangle_lands_among_computed_values_of_two_types():
    values = numbers(N).reshape(600, 1200)
    held = buffer_of(values)
    launch("bump_bytes", 4 * N, held)
    launch("bump", N, held)
    values.view("u1")[:] += 1
    values += 1
    values[50:550, 100:1100] = patch = numbers(500_000).reshape(500, 1000)
    box = {"region": (4000, 500), "host_origin": (0, 0), "host_pitches": (4000,)}
    box |= {"buffer_origin": (400, 50), "buffer_pitches": (4800,)}
    cl.enqueue_copy(queue, held, patch, **box)
    launch("bump_bytes", 4 * N, held)
    values.view("u1")[:] += 1
    np.testing.assert_array_equal(read(held), values.ravel())
    patch[:] = 0
    cl.enqueue_copy(queue, patch, held, **box)
    np.testing.assert_array_equal(patch, values[50:550, 100:1100])
