"""A loop's launches are cut so that its data stays put, and each rank holds its share."""

import json
from pathlib import Path

from harness import dcl
from tests.cuts.cutting import hosted, most_shares, report_if_cut


def test_a_writer_is_cut_cyclically_for_a_reader_with_a_grid_stride():
    kernels = """
    kernel void bump(global int* a) { a[ID] += ID % 5; }
    kernel void partial(global const int* a, global int* sums, int n) {
      int sum = 0;
      for (int i = ID; i < n; i += get_global_size(0)) sum += a[i];
      sums[ID] = sum;
    }"""
    host = """
    n = 3 << 18
    a, sums = buffer_of(np.zeros(n, i32)), buffer_of(np.zeros(12288, i32))
    bump, partial = program.bump, program.partial
    for step in range(1, 21):
        bump(queue, (n,), (256,), a)
        partial(queue, (12288,), (256,), a, sums, i32(n))
        check(read(sums), (step * (np.arange(n) % 5)).reshape(-1, 12288).sum(0))"""
    assert report_if_cut(kernels, host)["bytes_sent"] <= 2 * 4 * (3 << 18)


def test_a_copy_of_a_buffer_that_is_dealt_out_is_dealt_out_alike():
    kernels = """
    kernel void start(global int* a) { a[ID] = ID % 5; }
    kernel void twice(global const int* a, global int* b) { b[ID] = 2 * a[ID]; }
    kernel void partial(global const int* a, global int* sums, int n) {
      int sum = 0;
      for (int i = ID; i < n; i += get_global_size(0)) sum += a[i];
      sums[ID] = sum;
    }"""
    host = """
    n = 3 << 20
    a, b, sums = (cl.Buffer(context, 0, 4 * size) for size in [n, n, 98304])
    twice, partial = program.twice, program.partial
    program.start(queue, (n,), (256,), a)
    for step in range(5):
        partial(queue, (98304,), (256,), a, sums, i32(n))
        check(read(sums), (4**step * (np.arange(n) % 5)).reshape(-1, 98304).sum(0))
        twice(queue, (n,), (256,), a, b)
        twice(queue, (n,), (256,), b, a)"""
    assert report_if_cut(kernels, host)["bytes_sent"] == 4 * (3 << 20) * 2 // 3


def test_gathers_and_scatters_beside_a_grid_stride():
    kernels = """
    kernel void gather(global int* a, global const int* from, global const int* at) {
      a[ID] = from[at[ID]]; }
    kernel void stride(global int* a, int n) {
      for (int i = ID; i < n; i += get_global_size(0)) a[i] += i; }
    kernel void scatter(global const int* a, global int* to, global const int* at) {
      to[at[ID]] = a[ID]; }"""
    host = """
    n = 65536
    order, values = i32(random.permutation(n)), random.integers(100, size=n, dtype=i32)
    a, held, at = cl.Buffer(context, 0, 4 * n), buffer_of(values), buffer_of(order)
    gather, stride, scatter = program.gather, program.stride, program.scatter
    for _ in range(5):
        gather(queue, (n,), (64,), a, held, at)
        stride(queue, (12288,), (64,), a, i32(n))
        scatter(queue, (n,), (64,), a, held, at)
        values[order] += np.arange(n, dtype=i32)
        check(read(held), values)"""
    report_if_cut(kernels, host)


def test_groups_that_do_nothing_do_not_count():
    kernels = "kernel void bump(global int* a, int n) { if (ID < n) a[ID] += ID; }"
    host = """
    n = 3 << 18
    a = buffer_of(np.ones(n, i32))
    program.bump(queue, (16 * n,), (256,), a, i32(n))
    check(read(a), 1 + np.arange(n))"""
    report = report_if_cut(kernels, host)
    assert most_shares(report, 4 * (3 << 18)) < 1.1
    assert report["kernels"][0]["items"] == 3 << 18


def test_idle_groups_are_known_beside_an_index_buffer():
    kernels = """
    kernel void pick(global int* a, global const int* from, global const int* at, int n) {
      if (ID < n) a[ID] = from[at[ID]]; }"""
    host = """
    n = 3 << 14
    values, order = random.integers(100, size=n, dtype=i32), i32(random.permutation(n))
    a = cl.Buffer(context, 0, 4 * n)
    program.pick(queue, (16 * n,), (256,), a, buffer_of(values), buffer_of(order), i32(n))
    check(read(a), values[order])"""
    assert report_if_cut(kernels, host)["kernels"][0]["items"] == 3 << 14


def test_small_patches_across_rows_and_columns_of_other_ranks():
    kernels = """
    #define X get_global_id(0)
    #define Y get_global_id(1)
    kernel void by_rows(global int* a) { a[Y * 200 + X] = Y; }
    kernel void by_columns(global int* a) { a[X * 200 + Y] = Y; }
    kernel void patch(global int* a, global const int* b, int at) {
      a[at + Y * 200 + X] += b[at + X * 200 + Y]; }"""
    host = """
    rows = np.repeat(np.arange(200, dtype=i32), 200).reshape(200, 200)
    starts, patch = [program.by_rows, program.by_columns], program.patch
    for _ in range(150):
        kinds = random.integers(2, size=2)
        a, b = (np.array([rows, rows.T][kind]) for kind in kinds)
        held = [cl.Buffer(context, 0, a.nbytes) for _ in kinds]
        for kind, each in zip(kinds, held):
            starts[kind](queue, (200, 200), (8, 8), each)
        for _ in range(3):
            (w, h), (y, x) = 4 * random.integers(1, 9, size=2), random.integers(35, 140, size=2)
            patch(queue, (int(w), int(h)), (4, 4), *held, i32(y * 200 + x))
            a[y : y + h, x : x + w] += b[y : y + w, x : x + h].T
        check(read(held[0]), a.ravel())"""
    hosted(kernels, host).succeeded()


def test_a_kernel_that_runs_whole_draws_the_one_that_feeds_it():
    kernels = """
    kernel void reset(global int* a, int value) { a[ID] = value; }
    kernel void add(global int* a, global const float* at) { a[(int)at[ID]] += ID; }"""
    host = """
    order = random.permutation(32768)
    a, at = cl.Buffer(context, 0, 4 * 32768), buffer_of(order.astype("f4"))
    reset, add = program.reset, program.add
    for step in range(100):
        reset(queue, (32768,), (256,), a, i32(step))
        add(queue, (32768,), (256,), a, at)
    check(read(a)[order], 99 + np.arange(32768))"""
    assert hosted(kernels, host).succeeded().report["bytes_sent"] <= 4 * 4 * 32768


def test_a_matrix_that_is_read_by_rows_and_by_columns_costs_two_shares_at_most():
    kernels = """
    kernel void total(global const int* a, global int* sums, int n, int own, int other) {
      int sum = 0;
      for (int k = 0; k < n; ++k) sum += a[ID * own + k * other];
      sums[ID] = sum;
    }"""
    host = """
    n = 6144
    a = random.integers(100, size=(n, n), dtype=i32)
    held, sums, total = buffer_of(a), cl.Buffer(context, 0, 4 * n), program.total
    for axis, steps in [(1, [n, 1]), (0, [1, n])]:
        total(queue, (n,), (32,), held, sums, i32(n), *i32(steps))
        check(read(sums), a.sum(axis))"""
    assert most_shares(report_if_cut(kernels, host), 4 * 6144**2) < 2


def test_a_boundary_condition_on_a_column_is_cut_as_the_field_is():
    Path("k.cl").write_text(
        """#define AT (get_global_id(1) * 2050 + get_global_id(0))
        kernel void inside(global float* f) { f[AT + 2] += 1; }
        kernel void left(global float* f) { f[AT] = f[AT + 2]; }"""
    )
    Path("job.dcl").write_text(
        """source "k.cl"  buffer float f[2048 * 2050]
        run { for step in 0..<5 {
          inside(f) over (2048, 2048) local (64, 4)  left(f) over (2, 2048) local (1, 64) } }"""
    )
    plan = json.loads(dcl("plan", "job.dcl", "-n", 4, "--fixed-plan", "--json").succeeded().stdout)
    assert plan["bytes_sent"] == 0
    assert most_shares(plan, 4 * 2048 * 2050) < 1.01


def test_a_boundary_whose_groups_straddle_the_parts_needs_no_exchange():
    kernels = """
    #define AT (get_global_id(1) * 1002 + get_global_id(0))
    kernel void start(global int* f, int n) { for (int i = 0; i < n; ++i) f[i] = i % 7; }
    kernel void inside(global int* f) { f[AT + 1] += f[AT + 1] % 5; }
    kernel void left(global int* f) { f[AT] = f[AT + 1]; }
    kernel void right(global int* f) { f[AT + 1001] = f[AT + 1000]; }"""
    host = """
    f = (np.arange(1024 * 1002, dtype=i32) % 7).reshape(1024, 1002)
    held, inside, left, right = cl.Buffer(context, 0, f.nbytes), *(
        getattr(program, name) for name in ["inside", "left", "right"])
    program.start(queue, (1,), (1,), held, i32(f.size))
    for _ in range(STEPS):
        inside(queue, (1000, 1024), (8, 4), held)
        left(queue, (1, 1024), (1, 64), held)
        right(queue, (1, 1024), (1, 64), held)
        f[:, 1:-1] += f[:, 1:-1] % 5
        f[:, [0, -1]] = f[:, [1, -2]]
    check(read(held), f.ravel())"""
    few, many = (
        hosted(kernels, host.replace("STEPS", steps)).succeeded().report["bytes_sent"]
        for steps in ["3", "30"]
    )
    assert many == few


def test_a_loop_over_planes_holds_its_rows_of_each():
    Path("k.cl").write_text(
        """kernel void plane(global const float* a, global float* b, int n, int z) {
          const long at = ((long)z * n + get_global_id(1)) * n + get_global_id(0);
          b[at] = 2 * a[at];
        }"""
    )
    Path("job.dcl").write_text(
        """source "k.cl"  param int n = 512  buffer float a[n, n, n], b[n, n, n]
        run { a = 1  for z in 0..<n { plane(a, b, n, z) over (n, n) local (32, 8) } }"""
    )
    plan = dcl("plan", "job.dcl", "-n", 16, "--fixed-plan", "--json").succeeded()
    assert most_shares(json.loads(plan.stdout), 8 * 512**3) < 1.3
