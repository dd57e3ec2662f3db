"""Random commands on buffers, against the same commands on NumPy's bytes."""

import os

import numpy as np
import pyopencl as cl
import pytest

from tests.exec.inside.device import built, context, flags, queue, read

# Each adds its neighbour in `from`, so that parts need halos.
SOURCE = """
typedef struct { uint a, b, c; } triple;
#define MIX(type) kernel void mix_##type(global type* to, global const type* from, int n) { \\
  const int i = get_global_id(0); to[i] += from[i] + from[min(i + 1, n - 1)]; }
MIX(uchar) MIX(uint) MIX(uint4)
kernel void mix_triple(global triple* to, global const triple* from, int n) {
  const int i = get_global_id(0);
  to[i].b += from[i].b + from[min(i + 1, n - 1)].b;
}
"""
TYPES = {"uchar": ("u1", 1), "uint": ("u4", 1), "uint4": ("u4", 4), "triple": ("u4", 3)}
# The last is above what goes in a message.
SIZES = [3072, 4099, 9600, 200_000]


class Model:
    def __init__(self, seed):
        self.random = np.random.default_rng(seed)
        self.values = [self.bytes(size) for size in SIZES]
        self.buffers = [cl.Buffer(context, flags.COPY_HOST_PTR, hostbuf=v) for v in self.values]
        self.kernels = {name: getattr(built(SOURCE), f"mix_{name}") for name in TYPES}

    def below(self, bound):
        return int(self.random.integers(bound))

    def bytes(self, count):
        return self.random.integers(256, size=count, dtype="u1")

    def part(self, index=None):
        """A buffer or a sub-buffer, and the bytes that it should have."""
        index = self.below(len(SIZES)) if index is None else index
        if self.below(3) > 0:
            return self.buffers[index], self.values[index]
        first = 128 * self.below(4)
        end = SIZES[index] - 768 * self.below(3)
        return self.buffers[index].get_sub_region(first, end - first), self.values[index][first:end]

    def two_parts(self):
        return map(self.part, self.random.choice(len(SIZES), 2, replace=False))

    def stretch(self, size, unit=None):
        unit = unit or [1, 4, 48][self.below(3)]
        first, last = sorted(self.below(size // unit) for _ in range(2))
        return slice(unit * first, unit * (last + 1))

    def rectangle(self, values, region):
        """Its origin, its pitches and its bytes."""
        row = region[0] + 4 * self.below(4)
        plane = row * (region[1] + self.below(2))
        first = self.below(len(values) - plane * region[2])
        view = np.lib.stride_tricks.as_strided(values[first:], region[::-1], (plane, row, 1))
        return (first, 0, 0), (row, plane), view

    def region(self):
        return 4 + 4 * self.below(9), 2 + self.below(5), 2 + self.below(3)

    def write(self):
        buffer, values = self.part()
        at = self.stretch(len(values))
        values[at] = self.bytes(at.stop - at.start)
        cl.enqueue_copy(queue, buffer, values[at], device_offset=at.start)

    def fill(self):
        buffer, values = self.part()
        pattern = self.bytes(1 << self.below(8))
        at = self.stretch(len(values), len(pattern))
        values[at].reshape(-1, len(pattern))[:] = pattern
        cl.enqueue_fill_buffer(queue, buffer, pattern, at.start, at.stop - at.start)

    def copy(self):
        (target, to), (source, given) = self.two_parts()
        at = self.stretch(min(len(to), len(given)))
        count = at.stop - at.start
        first = 48 * self.below((len(given) - count) // 48 + 1)
        to[at] = given[first : first + count]
        places = {"src_offset": first, "dest_offset": at.start}
        cl.enqueue_copy(queue, target, source, byte_count=count, **places)

    def copy_rectangle(self):
        (target, to), (source, given) = self.two_parts()
        region = self.region()
        to_origin, to_pitches, to_view = self.rectangle(to, region)
        origin, pitches, view = self.rectangle(given, region)
        to_view[:] = view
        places = {"src_origin": origin, "src_pitches": pitches}
        places |= {"dst_origin": to_origin, "dst_pitches": to_pitches}
        cl.enqueue_copy(queue, target, source, region=region, **places)

    def move_rectangle(self):
        buffer, values = self.part()
        region, host = self.region(), self.bytes(2000)
        origin, pitches, view = self.rectangle(values, region)
        host_origin, host_pitches, host_view = self.rectangle(host, region)
        places = {"buffer_origin": origin, "buffer_pitches": pitches, "region": region}
        places |= {"host_origin": host_origin, "host_pitches": host_pitches}
        if self.below(2) == 0:
            view[:] = host_view
            cl.enqueue_copy(queue, buffer, host, **places)
            return
        found = host.copy()
        cl.enqueue_copy(queue, found, buffer, **places)
        host_view[:] = view
        np.testing.assert_array_equal(found, host)

    def map(self):
        buffer, values = self.part()
        at = self.stretch(len(values))
        both = cl.map_flags.READ | cl.map_flags.WRITE
        mapped, _ = cl.enqueue_map_buffer(queue, buffer, both, at.start, at.stop - at.start, "u1")
        np.testing.assert_array_equal(mapped, values[at])
        mapped[::2] = values[at][::2] = self.below(256)
        mapped.base.release(queue)

    def launch(self):
        (target, to), (source, given) = self.two_parts()
        name = list(TYPES)[self.below(len(TYPES))]
        scalar, lanes = TYPES[name]
        each = np.dtype(scalar).itemsize * lanes
        n = min(len(to), len(given)) // each // 32 * 32
        to, given = (v[: n * each].view(scalar).reshape(n, lanes) for v in (to, given))
        used = slice(1, 2) if name == "triple" else slice(None)
        to[:, used] += (given + given[np.minimum(np.arange(n) + 1, n - 1)])[:, used]
        self.kernels[name](queue, (n,), (32,), target, source, np.int32(n))

    def renew(self):
        index = self.below(len(SIZES))
        old, self.buffers[index] = self.buffers[index], cl.Buffer(context, 0, SIZES[index])
        cl.enqueue_copy(queue, self.buffers[index], old)

    def check(self, index=None):
        buffer, values = self.part(index)
        np.testing.assert_array_equal(read(buffer, "u1"), values)


COMMANDS = ["write", "fill", "copy", "copy_rectangle", "move_rectangle", "map", "renew", "check"]


@pytest.mark.parametrize("seed", range(int(os.environ.get("DCL_TEST_SEEDS", 3))))
def test_buffers_hold_what_the_commands_leave(seed):
    model = Model(seed)
    for name in model.random.choice(COMMANDS + ["launch"] * 5, 150):
        getattr(model, name)()
    for buffer, values in zip(model.buffers, model.values, strict=True):
        np.testing.assert_array_equal(read(buffer, "u1"), values)


def test_many_small_writes_and_many_sub_buffers_are_all_kept():
    rows = np.arange(600 * 32, dtype="u4").reshape(600, 32)
    buffer, zeros = cl.Buffer(context, 0, rows.nbytes), cl.Buffer(context, 0, 128)
    cl.enqueue_fill_buffer(queue, zeros, np.uint32(1), 0, 128)
    mix = built(SOURCE).mix_uint
    for i, row in enumerate(rows):
        cl.enqueue_copy(queue, buffer, row, device_offset=128 * i, is_blocking=False)
    for i in range(300):
        mix(queue, (32,), (32,), buffer.get_sub_region(256 * i, 128), zeros, np.int32(32))
    found = read(buffer, "u4").reshape(rows.shape)
    rows[::2] += 2
    np.testing.assert_array_equal(found, rows)


def test_a_read_longer_than_the_window_is_whole():
    values = np.arange(5_000_000, dtype="u4")
    buffer = cl.Buffer(context, flags.COPY_HOST_PTR, hostbuf=values)
    other = cl.Buffer(context, flags.COPY_HOST_PTR, hostbuf=np.ones_like(values))
    built(SOURCE).mix_uint(queue, values.shape, (32,), buffer, other, np.int32(len(values)))
    np.testing.assert_array_equal(read(buffer, "u4"), values + 2)
