"""Kernels whose inferred clauses are too wide are cut by what each launch really touches."""

from pathlib import Path

import numpy as np
import pytest

from harness import dcl, read_datasets
from tests.cuts.cutting import most_shares, report_if_cut


def test_a_periodic_lattice_whose_indices_pass_through_an_array_sends_only_its_faces():
    kernels = """
    void neighbours(uint n, uint* to) {
      const uint x = n % 64, y = n / 64 % 64, z = n / 4096;
      to[0] = (x + 1) % 64 + y * 64 + z * 4096;
      to[1] = x + (y + 1) % 64 * 64 + z * 4096;
      to[2] = x + y * 64 + (z + 1) % 192 * 4096;
    }
    kernel void stream(global int* f, ulong t) {
      uint to[3];
      neighbours(ID, to);
      for (uint d = 0; d < 3; ++d) {
        const ulong here = (t % 2 ? 2 * d : 2 * d + 1) * 786432UL + ID;
        const ulong there = (t % 2 ? 2 * d + 1 : 2 * d) * 786432UL + to[d];
        const int kept = f[here];
        f[here] = f[there] + 1;
        f[there] = kept;
      }
    }"""
    host = """
    f = random.integers(1000, size=(6, 192, 64, 64), dtype=i32)
    held, stream = buffer_of(f), program.stream
    for t in range(30):
        stream(queue, (786432,), (64,), held, np.uint64(t))
        for d in range(3):
            here, there = f[2 * d + 1 - t % 2], f[2 * d + t % 2]
            here[:], there[:] = np.roll(there, -1, 2 - d) + 1, np.roll(here, 1, 2 - d)
    check(read(held), f.ravel())"""
    report = report_if_cut(kernels, host)
    face = 64 * 64 * 4
    assert 0 < report["bytes_sent"] <= 30 * 3 * 2 * face
    assert report["launches_planned"] < 10
    assert most_shares(report, 6 * 786432 * 4) < 1.2


def test_a_flat_id_that_is_taken_apart_and_a_field_that_gives_the_pitch():
    kernels = """
    typedef struct { int width, pitch; bool doubles; } plate;
    kernel void inside(global int* out, global const plate* sizes) {
      const int row = ID / sizes->width, column = ID - row * sizes->width;
      out[(row + 1) * sizes->pitch + column + 1] = sizes->doubles ? 2 * ID : ID;
    }"""
    host = """
    out = buffer_of(np.full((194, 103), -1, i32))
    program.inside(queue, (192 * 101,), (64,), out, buffer_of(i32([101, 103, 1])))
    expected = np.pad(2 * np.arange(192 * 101).reshape(192, 101), 1, constant_values=-1)
    check(read(out), expected.ravel())"""
    assert report_if_cut(kernels, host)["bytes_sent"] == 0


def test_stores_through_indices_follow_a_change_to_the_indices():
    kernels = """
    kernel void keep(global const int* values, global const uint* place, global int* kept) {
      if (values[ID] % 3 == 0) kept[place[ID]] = values[ID];
    }"""
    host = """
    values, place, kept = (buffer_of(np.zeros(19200, i32)) for _ in range(3))
    keep, expected = program.keep, np.zeros(19200, i32)
    for _ in range(8):
        given = random.integers(1000, size=19200, dtype=i32)
        wanted = given % 3 == 0
        cl.enqueue_copy(queue, values, given)
        cl.enqueue_copy(queue, place, u32(np.cumsum(wanted) - wanted))
        keep(queue, (19200,), (64,), values, place, kept)
        expected[: wanted.sum()] = given[wanted]
        check(read(kept), expected)"""
    report_if_cut(kernels, host)


@pytest.mark.parametrize("tiles", [24, 100])
def test_a_transpose_in_place_whose_tiles_come_from_a_square_root(tiles):
    kernels = """
    kernel void flip(global int* a, int n) {
      const int pair = get_group_id(0), x = get_local_id(0) % 8, y = get_local_id(0) / 8;
      const int row = (sqrt(8.0f * pair + 1) - 1) / 2, column = pair - row * (row + 1) / 2;
      global int* below = a + (row * 8 + y) * n + column * 8 + x;
      global int* above = a + (column * 8 + x) * n + row * 8 + y;
      if (below <= above) return;
      const int kept = *below;
      *below = *above;
      *above = kept;
    }"""
    host = f"""
    given = random.integers(1000, size=({8 * tiles}, {8 * tiles}), dtype=i32)
    a = buffer_of(given)
    program.flip(queue, ({tiles * (tiles + 1) // 2 * 64},), (64,), a, i32({8 * tiles}))
    check(read(a), given.T.ravel())"""
    report_if_cut(kernels, host)


def test_a_buffer_that_gives_its_own_indices_is_held_in_shares():
    kernels = """
    kernel void hop(global const uint* a, global uint* b, uint n, uint mask) {
      const uint first = get_group_id(0) * 4096, end = min(first + 4096, n);
      for (uint i = first + get_local_id(0); i < end; i += get_local_size(0))
        b[i] = a[min(i + (a[i] & mask), n - 1)];
    }"""
    host = """
    given, b = u32(random.integers(1000, size=393216)), buffer_of(np.zeros(393216, u32))
    program.hop(queue, (96 * 64,), (64,), buffer_of(given), b, u32(393216), u32(3))
    check(read(b), given[np.minimum(np.arange(393216) + (given & 3), 393215)])"""
    assert most_shares(report_if_cut(kernels, host), 2 * 393216 * 4) < 1.2


def test_updates_at_indices_that_pass_through_local_memory():
    kernels = """
    kernel void tally(global const int* keys, global int* counts, local int* seen) {
      const int t = get_local_id(0);
      seen[t] = keys[ID];
      barrier(CLK_LOCAL_MEM_FENCE);
      if (t % 4 == 0) for (int k = 0; k < 4; ++k) counts[seen[t + k]] += 1;
    }"""
    host = """
    keys = i32(np.arange(19200) // 4 * 3 + random.integers(3, size=19200))
    counts = buffer_of(np.ones(14400, i32))
    program.tally(queue, (19200,), (64,), buffer_of(keys), counts, cl.LocalMemory(256))
    check(read(counts), 1 + np.bincount(keys, minlength=14400))"""
    assert report_if_cut(kernels, host)["bytes_sent"] == 0


def test_sizes_that_every_work_item_puts_in_a_local_struct():
    kernels = """
    typedef struct { int width, values[64], pitch; } tile;
    kernel void turn(global int* a, int width) {
      local tile own;
      const int t = get_local_id(0);
      own.width = width;
      own.pitch = own.width + 2;
      own.values[t] = a[get_group_id(0) * own.pitch + t];
      barrier(CLK_LOCAL_MEM_FENCE);
      a[get_group_id(0) * own.pitch + t] = own.values[own.width - 1 - t];
    }"""
    host = """
    given = random.integers(1000, size=(300, 66), dtype=i32)
    a = buffer_of(given)
    program.turn(queue, (300 * 64,), (64,), a, i32(64))
    check(read(a), np.hstack([given[:, 63::-1], given[:, 64:]]).ravel())"""
    report = report_if_cut(kernels, host)
    assert not any("lock step" in entry["why"] for entry in report["variants"])


def test_a_sparse_product_with_a_grid_stride_holds_a_share_of_its_matrix():
    kernels = """
    kernel void product(global const uint* columns, global const int* x, global int* y,
                        uint rows, uint width, uint step) {
      for (uint row = ID; row < rows; row += get_global_size(0)) {
        int sum = 0;
        for (uint e = 0, at = row; e < width; ++e, at += rows) sum += x[columns[at] * step];
        y[row] = sum;
      }
    }"""
    host = """
    rows = 3 << 18
    columns = u32((np.arange(rows) + np.arange(-4, 5)[:, None]) % rows)
    x, y = random.integers(100, size=rows, dtype=i32), cl.Buffer(context, 0, 4 * rows)
    program.product(
        queue, (49152,), (128,), buffer_of(columns), buffer_of(x), y, *u32([rows, 9, 1]))
    check(read(y), x[columns].sum(0))"""
    assert most_shares(report_if_cut(kernels, host), 11 * 4 * (3 << 18)) < 1.4


def test_a_sparse_product_by_blocks_of_rows_follows_a_chain_of_indices():
    kernels = """
    kernel void product(global const uint* blocks, global const uint* first,
                        global const uint* columns, global const int* x, global int* y) {
      const uint end = blocks[get_group_id(0) + 1];
      for (uint row = blocks[get_group_id(0)] + get_local_id(0); row < end; row += 32) {
        int sum = 0;
        for (uint k = first[row]; k < first[row + 1]; ++k) sum += x[columns[k]];
        y[row] = sum;
      }
    }"""
    host = """
    blocks = np.cumsum([0, *random.integers(1, 200, 600)])
    rows = blocks[-1]
    lengths = random.integers(1, 8, rows)
    first = np.cumsum([0, *lengths])
    near = np.repeat(np.arange(rows), lengths) + random.integers(-50, 50, first[-1])
    columns, x = np.clip(near, 0, rows - 1), random.integers(100, size=rows, dtype=i32)
    indices = [buffer_of(u32(some)) for some in (blocks, first, columns)]
    held, y, product = buffer_of(x), buffer_of(x), program.product
    for _ in range(4):
        product(queue, (600 * 32,), (32,), *indices, held, y)
        held, y, x = y, held, np.add.reduceat(x[columns], first[:-1])
    check(read(held), x)"""
    assert 0 < report_if_cut(kernels, host)["bytes_sent"] <= 3 * 4 * 50 * 4


def test_a_loop_is_replayed_when_its_clauses_use_only_the_parity_of_the_step():
    kernels = "kernel void add(global int* a, int t) { a[t % 2 * 6144 + ID] += t; }"
    host = """
    a, add = buffer_of(np.zeros((2, 6144), i32)), program.add
    for t in range(50):
        add(queue, (6144,), (64,), a, i32(t))
    check(read(a), np.repeat([sum(range(0, 50, 2)), sum(range(1, 50, 2))], 6144))"""
    assert report_if_cut(kernels, host)["launches_planned"] < 8


WALK = {
    "k.cl": "#define KERNEL kernel\n#define GLOBAL global\n#define ID (int)get_global_id(0)\n",
    "k.cu": "#define KERNEL __global__\n#define GLOBAL\n"
    "#define ID (int)(blockIdx.x * blockDim.x + threadIdx.x)\n",
}


@pytest.mark.parametrize("source", WALK)
def test_a_spec_is_cut_by_a_slice_and_infer_says_so(source):
    Path(source).write_text(
        WALK[source]
        + """KERNEL void halves(GLOBAL int* a, int n) {
          int at = ID * n;
          for (int step = n / 2; step > 0; step /= 2) { a[at] = step; at += step; }
        }"""
    )
    Path("job.dcl").write_text(
        f"""source "{source}"  buffer int a[192, 16]
        run {{ a = 0  halves(a, 16) over (192) local (32)  store a }}"""
    )
    assert "# 'a' is narrowed at each launch" in dcl("infer", "job.dcl").succeeded().stdout
    dcl("run", "job.dcl", "-n", 3, "--strict", "--output", "job.h5").succeeded()
    row = np.zeros(16, int)
    row[[0, 8, 12, 14]] = [8, 4, 2, 1]
    np.testing.assert_array_equal(read_datasets("job.h5")["a"], np.tile(row, (192, 1)))


@pytest.mark.parametrize(("source", "index"), [("k.cl", "mad24(ID, n, x)"), ("k.cu", "ID * n + x")])
def test_an_index_that_cannot_be_widened_and_overflows_is_named_at_its_line(source, index):
    Path(source).write_text(
        WALK[source] + "KERNEL void clear(GLOBAL char* a, int n) {\n"
        f"  for (int x = 0; x < n; ++x) a[{index}] = 0; }}"
    )
    Path("job.dcl").write_text(
        f"""source "{source}"  param int n = 1024  buffer char a[n, n]
        run {{ clear(a, n) over (n) local (32) }}"""
    )
    line = WALK[source].count("\n") + 2
    dcl("plan", "job.dcl", "-n", 8, "--set", "n=46336").succeeded()
    outcome = dcl("plan", "job.dcl", "-n", 8, "--set", "n=65536")
    outcome.failed(1, f"'clear' writes 'a' at {source}:{line} overflows an int")
