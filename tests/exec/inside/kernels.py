"""Programs, arguments and launches."""

from pathlib import Path

import numpy as np
import pyopencl as cl
import pytest

from tests.exec.inside.device import buffer_of, built, context, device, flags, queue, read

N = 6144
COUNT = np.arange(N, dtype="i4")
SCALE = "kernel void scale(global int* a) { a[get_global_id(0)] *= FACTOR; }"


def scaled_by(program):
    values = buffer_of(COUNT)
    program.scale(queue, (N,), None, values)
    return read(values)


def test_options_define_macros_and_find_headers():
    Path("a folder").mkdir()
    Path("a folder/factor.h").write_bytes(b"\xef\xbb\xbf#define FACTOR (BASE + 1)\r\n")
    program = cl._cl._Program(context, '#include "factor.h"\r\n' + SCALE)
    program._build(b'-I "a folder" -D BASE=6 -cl-mad-enable -Werror -g')
    np.testing.assert_array_equal(scaled_by(cl.Program(program)), 7 * COUNT)


def test_the_log_of_a_failed_build_gives_the_line():
    program = cl._cl._Program(context, "\n" + SCALE)
    with pytest.raises(cl.RuntimeError, match="BUILD_PROGRAM_FAILURE"):
        program._build(b"")
    log = program.get_build_info(device, cl.program_build_info.LOG)
    assert "<program>:2:" in log
    assert "FACTOR" in log


def test_a_program_comes_back_from_its_binary():
    (binary,) = built(SCALE, "-DFACTOR=3").binaries
    again = cl.Program(context, [device], [binary]).build()
    np.testing.assert_array_equal(scaled_by(again), 3 * COUNT)
    for damaged in (binary[:-5], binary.replace(b"format 1", b"format 2"), b"\x7fELF"):
        with pytest.raises(cl.Error, match="INVALID_BINARY"):
            cl.Program(context, [device], [damaged])


def test_a_binary_of_format_1_is_read():
    text = b"kernel void scale(global int* a) { a[get_global_id(0)] *= 5; }\n"
    binary = b"dcl OpenCL program, format 1\n4 63\n-cl-mad-enable\n" + text
    program = cl.Program(context, [device], [binary]).build()
    np.testing.assert_array_equal(scaled_by(program), 5 * COUNT)


def test_objects_that_share_a_header_are_linked():
    header = cl.Program(context, "typedef struct { int by; } stride; int apply(stride s, int x);")
    texts = [
        "int apply(stride s, int x) { return s.by * x; }",
        "kernel void scale(global int* a) { stride s = {4};"
        "  a += get_global_id(0); *a = apply(s, *a); }",
    ]
    parts = [
        cl.Program(context, '#include "in/stride.h"\n' + text).compile(
            headers=[("in/stride.h", header)]
        )
        for text in texts
    ]
    np.testing.assert_array_equal(scaled_by(cl.link_program(context, parts)), 4 * COUNT)
    with pytest.raises(cl.Error, match="LINK_PROGRAM_FAILURE"):
        cl.link_program(context, parts[1:])


def test_ids_are_those_of_the_whole_launch_with_an_offset():
    source = """kernel void ids(global int4* out, int width) {
      const int x = get_global_id(0), y = get_global_id(1);
      out[y * width + x] = (int4)(get_group_id(1), get_local_id(0), get_num_groups(1), y); }"""
    out = buffer_of(np.full((100, 70, 4), -1, "i4"))
    built(source).ids(queue, (64, 90), (16, 2), out, np.int32(70), global_offset=(3, 5))
    y, x = np.mgrid[:90, :64]
    expected = np.full((100, 70, 4), -1)
    expected[5:95, 3:67] = np.stack([y // 2, x % 16, 45 + 0 * y, y + 5], axis=-1)
    np.testing.assert_array_equal(read(out).reshape(expected.shape), expected)


def test_groups_that_the_driver_chooses_are_the_same_on_every_rank():
    source = """kernel void ids(global int* out) {
      out[get_global_id(0)] = get_group_id(0) * get_local_size(0) + get_local_id(0); }"""
    out = cl.Buffer(context, 0, 4 * 7000)
    built(source).ids(queue, (7000,), None, out)
    np.testing.assert_array_equal(read(out), np.arange(7000))


def test_local_constant_struct_and_union_arguments():
    source = """
    typedef struct { char tag; long add; } extra;
    typedef union { int whole; float real; } either;
    #define TURN(name, type, value) \\
    kernel void name(global int* a, constant int* table, local int* group, type given) { \\
      const int lane = get_local_id(0); \\
      group[lane] = a[get_global_id(0)]; \\
      barrier(CLK_LOCAL_MEM_FENCE); \\
      a[get_global_id(0)] = group[63 - lane] + table[lane % 4] + value; }
    TURN(by_struct, extra, given.tag * given.add) TURN(by_union, either, given.whole)"""
    extra = np.array((2, 500), np.dtype([("tag", "i1"), ("add", "i8")], align=True))
    table = np.array([1, 20, 300, 4000], "i4")
    expected = COUNT.reshape(-1, 64)[:, ::-1].ravel() + table[COUNT % 4] + 1000
    for name, given in [("by_struct", extra), ("by_union", np.int32(1000))]:
        values = buffer_of(COUNT)
        arguments = values, buffer_of(table), cl.LocalMemory(256), given
        getattr(built(source), name)(queue, (N,), (64,), *arguments)
        np.testing.assert_array_equal(read(values), expected)


def test_a_null_pointer_is_null_on_every_rank():
    source = """kernel void pick(global int* out, global const int* at, constant int* more) {
      const int i = get_global_id(0); out[i] = (at ? at[i] : -1) + (more ? more[0] : 0); }
    kernel void gather(global int* out, global const int* at, global const int* from, int uses) {
      const int i = get_global_id(0); out[i] = uses ? from[at[i]] : from[i]; }"""
    out, count, pick = cl.Buffer(context, 0, 4 * N), buffer_of(COUNT), built(source).pick
    for at, expected in [(count, COUNT), (None, COUNT * 0 - 1), (count, COUNT)]:
        pick(queue, (N,), None, out, at, None)
        np.testing.assert_array_equal(read(out), expected)
    built(source).gather(queue, (N,), None, out, None, buffer_of(-COUNT), np.int32(0))
    np.testing.assert_array_equal(read(out), -COUNT)


def test_one_buffer_may_be_passed_twice_and_as_two_types():
    source = """kernel void add(global int* a, global const int* b) {
      a[get_global_id(0)] += b[get_global_id(0)]; }
    kernel void clear(global int* a, global uchar* b) {
      const int i = get_global_id(0); b[4 * i] = 0; a[i] += 1; }"""
    values = buffer_of(COUNT)
    built(source).add(queue, (N,), None, values, values)
    built(source).clear(queue, (N,), None, values, values)
    np.testing.assert_array_equal(read(values), (2 * COUNT & ~255) + 1)


def test_overlapping_sub_buffers_that_are_both_written_are_refused():
    source = "kernel void both(global int* a, global int* b) { a[0] = 1; b[0] = 2; }"
    whole = buffer_of(COUNT)
    with pytest.raises(cl.Error, match="INVALID_KERNEL_ARGS"):
        built(source).both(queue, (1,), None, whole, whole.get_sub_region(128, 128))
    built(source).both(queue, (1,), None, *(whole.get_sub_region(at, 128) for at in (0, 128)))
    assert list(read(whole)[[0, 1, 32, 33]]) == [1, 1, 2, 33]


def test_reading_a_buffer_while_writing_part_of_it_draws_one_warning(capfd):
    source = """kernel void back(global int* part, global const int* whole) {
      part[get_global_id(0)] = whole[get_global_id(0) + 64]; }"""
    whole, back = buffer_of(COUNT), built(source).back
    for _ in range(2):
        back(queue, (32,), None, whole.get_sub_region(0, 128), whole)
    assert capfd.readouterr().err.count("'part', which overlaps 'whole'") == 1
    np.testing.assert_array_equal(read(whole)[:33], [*COUNT[64:96], 32])


def test_atomics_indices_and_huge_arguments():
    source = """kernel void tally(global int* bins, global const int* at, global const int* from) {
      atomic_add(&bins[from[at[get_global_id(0)]] % 7], 1); }
    kernel void below(global int* out, ulong n) {
      if (get_global_id(0) < n) out[get_global_id(0)] = 9; }"""
    bins, order = buffer_of(np.ones(7, "i4")), np.random.default_rng(1).integers(N, size=N)
    built(source).tally(
        queue, (N,), None, bins, buffer_of(order.astype("i4")), buffer_of(3 * COUNT)
    )
    np.testing.assert_array_equal(read(bins), 1 + np.bincount(3 * order % 7))
    out = buffer_of(COUNT)
    built(source).below(queue, (N,), None, out, np.uint64(2**64 - 1))
    assert set(read(out)) == {9}


@pytest.mark.parametrize("kind", ["USE_HOST_PTR", "COPY_HOST_PTR"])
def test_a_mapping_shows_a_launch_and_lies_in_lent_memory(kind):
    host = COUNT.copy()
    extra = flags.ALLOC_HOST_PTR if kind == "COPY_HOST_PTR" else 0
    values = cl.Buffer(context, getattr(flags, kind) | extra, hostbuf=host)
    built(SCALE, "-DFACTOR=3").scale(queue, (N,), None, values)
    mapped, _ = cl.enqueue_map_buffer(queue, values, cl.map_flags.READ, 400, 50, "i4")
    np.testing.assert_array_equal(mapped, 3 * COUNT[100:150])
    assert np.shares_memory(mapped, host) == (kind == "USE_HOST_PTR")


def test_a_kernel_describes_itself():
    source = """typedef float real;
    kernel __attribute__((reqd_work_group_size(8, 2, 1)))
    void k(global const real* restrict a, local unsigned int* b, float4 c) {}"""
    kernel, about = built(source).k, cl.kernel_arg_info
    assert kernel.attributes == "reqd_work_group_size(8,2,1)"
    assert [kernel.get_arg_info(i, about.TYPE_NAME) for i in range(3)] == [
        "real*",
        "uint*",
        "float4",
    ]
    qualifiers = cl.kernel_arg_type_qualifier
    assert kernel.get_arg_info(0, about.TYPE_QUALIFIER) == qualifiers.CONST | qualifiers.RESTRICT
    assert kernel.get_arg_info(1, about.ADDRESS_QUALIFIER) == cl.kernel_arg_address_qualifier.LOCAL
