"""Each kind of fault, beside a kernel that comes close to it and is sound."""

import re
from pathlib import Path

import numpy as np
import pytest

from harness import build, dcl, execute, mpirun, read_datasets
from tests.verify.verifying import faults_of, line_with, verify

SMOOTH = """
#include "sum.h"
kernel void smooth(global const float* from, global float* to, int n) {
  const int x = get_global_id(0), y = get_global_id(1);
  if (y == 0 || y == n - 1 || x == 0 || x == n - 1) return;
  to[y * n + x] = from[y * n + x - 1] + from[y * n + x + 1] + sum_of_two(from + y * n + x, n);
}"""
SUM = """float sum_of_two(global const float* at, int apart) {
  const float above = at[-apart];
  return above + at[apart];
}"""
SMOOTHING = """
buffer float u[8, 8], v[8, 8]
kernel smooth per item (x, y) {
  reads from[y, x-1..x+1]
  reads from[y..y+1, x]
  writes to[y, x]
}
run { u[*, *] = 1  smooth(u, v, 8) over (8, 8)  store v }"""


def test_a_fault_names_its_line_item_element_and_clause_and_its_correction_passes():
    Path("sum.h").write_text(SUM)
    (fault,) = faults_of(verify(SMOOTHING, SMOOTH))
    assert (fault.file, fault.line, fault.kernel) == ("sum.h", 2, "smooth")
    x, y, row, column = map(int, re.findall(r"\d+", fault.what))
    assert fault.what.startswith(f"work-item ({x}, {y}) reads from[")
    assert (row, column) == (y - 1, x)
    assert "const float above = at[-apart];" in fault.rest
    assert "job.dcl:6:9: note: this clause should cover it" in fault.rest

    correction = fault.rest.split("write:\n")[1]
    mended = re.sub(r"(  reads .*\n)+", correction, SMOOTHING)
    assert faults_of(verify(mended, SMOOTH)) == []
    assert not Path("job.h5").exists()
    verify(mended, SMOOTH, "--output", "out.h5").succeeded()
    assert (read_datasets("out.h5")["v"] == np.pad(np.full((6, 6), 4), 1)).all()


def test_a_built_program_verifies_on_one_rank_and_takes_no_checkpoints():
    Path("sum.h").write_text(SUM)
    verify(SMOOTHING, SMOOTH, "--checkpoint", "saved").failed(2, "takes no --checkpoint")
    dcl("build", "job.dcl", "--verify", "-o", "checker").succeeded()
    assert len(faults_of(mpirun(1, "./checker"))) == 1
    mpirun(2, "./checker").failed(2, "verified on one rank")
    execute([build("job.dcl"), "--check"]).succeeded()
    verify('run { print "no launch" }', SMOOTH).failed(2, "nothing to verify")


def faults_by_kernel(spec, kernels):
    found = {}
    for fault in faults_of(verify(spec, kernels)):
        found.setdefault(fault.kernel, []).append(fault)
    return found


def test_a_group_may_touch_what_any_of_its_items_declares_and_no_more():
    kernels = """
        kernel void mirror(global const int* a, global int* b, int width) {
          const int i = get_global_id(0);
          b[i] = a[i ^ (width - 1)];
        }
        kernel void spill(global int* a, global int* b) {
          if (get_global_id(0) == 37) a[37] = 1;
          if (get_global_id(0) == 63) b[2] = 1;
        }"""
    spec = """
        buffer int a[64], b[64]
        kernel mirror per item (i) { reads a[i]  overwrites b[i] }
        kernel spill per item (i) { reads a[i]  writes b[i] }
        run {
          for bits in 0..3 { mirror(a, b, 1 << bits) over (64) local (8) }
          mirror(a, b, 16) over (64) local (8)
          spill(a, b) over (32) offset (32)
        }"""
    outcome = verify(spec, kernels)
    mirrored, *spilt = faults_of(outcome)
    assert "in launch 5 of 'mirror'" in outcome.stderr
    item, element = map(int, re.findall(r"\d+", mirrored.what))
    assert element == item ^ 15
    assert [fault.what.split(",")[0] for fault in spilt] == [
        "work-item (37) writes a[37]",
        "work-item (63) writes b[2]",
    ]


@pytest.mark.slow
def test_a_launch_is_checked_again_when_the_values_that_steer_it_have_changed():
    kernels = """
        kernel void pick(global const int* a, global const int* which, global int* b) {
          local int step[1];
          if (get_local_id(0) == 0) step[0] = which[0];
          barrier(CLK_LOCAL_MEM_FENCE);
          int at = get_global_id(0);
          if (step[0] == 7) at = 0;
          b[get_global_id(0)] = a[at];
        }
        kernel void set(global int* which, int value) { which[0] = value; }"""
    spec = """
        param int way = 0
        buffer int a[16], b[16], which[1], seven[1]
        kernel pick per item (i) { reads a[i], which[0]  overwrites b[i] }
        kernel set per item (i) { writes which[0] }
        run {
          seven[0] = 7
          for pass in 0..<3 { pick(a, which, b) over (16) local (4)  swap a, b }
          if way == 1 { which[0] = 7 }
          if way == 2 { which[0..0] = seven[0..0] }
          if way == 3 { set(which, 7) over (1) }
          if way == 4 { swap which, seven }
          pick(a, which, b) over (16) local (4)
        }"""
    assert "4 launches, of which 3 repeated" in verify(spec, kernels).succeeded().stderr
    for way in range(1, 5):
        (fault,) = faults_of(verify(spec, kernels, "--set", f"way={way}"))
        assert "reads a[0]" in fault.what


@pytest.mark.slow
def test_overwrites_must_write_all_of_each_element_before_reading_it():
    kernels = """
        typedef struct { char c; double d; } padded;
        kernel void sound(global float3* v, global padded* p, global int* a) {
          const int i = get_global_id(0);
          v[i].x = 1; v[i].yz = (float2)(2, 3);
          p[i].c = 1; p[i].d = v[i].y;
          a[i] = 0; a[i] += 5;
        }
        kernel void unsound(global float3* v, global padded* p, global int* a) {
          const int i = get_global_id(0);
          v[i].x = 1; v[i].z = 3;
          if (i != 21) p[i] = (padded){1, 2};
          a[i] += 5;
        }"""
    spec = """
        buffer float3 v[32]  buffer padded p[32]  buffer int a[32]
        kernel sound per item (i) { overwrites v[i], p[i], a[i] }
        kernel unsound per item (i) { overwrites v[i], p[i], a[i] }
        run { sound(v, p, a) over (32) local (4)  unsound(v, p, a) over (32) local (4) }"""
    found = faults_by_kernel(spec, kernels)
    assert list(found) == ["unsound"]
    early, part, skipped = found["unsound"]
    assert re.match(r"work-item \((\d+)\) reads a\[\1\] before it is written", early.what)
    assert "overwrites v[0], but leaves some" in part.what
    assert skipped.what.startswith("work-group (5) declares that it overwrites p[21]")
    assert skipped.line == line_with(kernels, "i != 21")


REDUCING = """
kernel void reduce(global int* total, global float* real, global int* flag, global int* out,
                   int way) {
  const int i = get_global_id(0);
  atomic_add(total, i);
  atomic_dec(total + 1);
  flag[0] = 1;
  if (i > flag[1]) atomic_max(flag + 1, i);
  for (int old = as_int(*real), seen; ; old = seen) {
    const float sum = way == 1 ? fmax(as_float(old), i) : as_float(old) + 0.1f * i;
    if ((seen = atomic_cmpxchg((global int*)real, old, as_int(sum))) == old) break;
  }
  if (way == 2) out[i] = atomic_inc(total + 2);
  if (way == 3) atomic_or(total + 2, i);
  if (way == 4) total[2] += i;
  if (way == 5) total[3] = 1;
  if (way == 6) out[i] = flag[1];
}"""


@pytest.mark.xdist_group("reduces")
@pytest.mark.parametrize(
    ("way", "phrase"),
    [
        (0, None),
        (1, "it gave another real[0]"),
        (2, "uses what its atomic on total[2] returns"),
        (3, "changes total[2] with an atomic 'or'"),
        (4, "write different values to total[2]"),
        (5, "it gave another total[3]"),
        (6, "it gave another out["),
    ],
)
def test_a_reduction_must_amount_to_its_operator(way, phrase):
    spec = """
        param int way
        buffer int total[4], flag[2], out[64]  buffer float real[1]
        kernel reduce per item (i) {
          reduces(+) total[*], real[0]  reduces(max) flag[*]  writes out[i]
        }
        run { reduce(total, real, flag, out, way) over (64) local (8) }"""
    outcome = verify(spec, REDUCING, "--set", f"way={way}")
    found = faults_of(outcome)
    assert len(found) == (1 if phrase else 0)
    assert not phrase or phrase in outcome.stderr
    assert way != 1 or "real[0]" in found[0].what
    assert way < 2 or f"job.cl:{line_with(REDUCING, f'way == {way}')}" in outcome.stderr


def test_each_element_of_a_sum_is_judged_by_the_groups_that_share_it():
    kernels = """
        void update(volatile global float* at, float term, bool takes_greatest) {
          for (int old = as_int(*at), seen; ; old = seen) {
            const float both = takes_greatest ? fmax(as_float(old), term) : as_float(old) + term;
            if ((seen = atomic_cmpxchg((global int*)at, old, as_int(both))) == old) break;
          }
        }
        kernel void rows(global int* seen, global float* stats, global float* cancelling) {
          const int x = get_global_id(0), y = get_global_id(1);
          if (x == 3 || x == 9) seen[y] = 1;
          update(stats, 1000 * x, false);
          update(stats + 1, x, true);
          update(cancelling, (x % 4 < 2 ? 1 : -1) * (x % 2 ? 1e-3f : 77.7f + x / 4), false);
        }"""
    spec = """
        buffer int seen[2]  buffer float stats[2], cancelling[1]
        kernel rows per item (x, y) { reduces(+) seen[y], stats[*], cancelling[0] }
        run { rows(seen, stats, cancelling) over (64, 2) }"""
    outcome = verify(spec, kernels)
    assert len(faults_of(outcome)) == 2
    assert "it gave another seen[" in outcome.stderr
    assert "it gave another stats[1]" in outcome.stderr


SCATTERING = """
kernel void scatter(volatile global int* a, global int* out, int way) {
  const int i = get_global_id(0), at = i * 7 % 5;
  if (a[at] == 0) { a[at] = 1; if (way == 1) out[i] = 1; }
  a[8 + i * 5 % 64] = i;
  if (way == 2) a[5] = i / 8;
  if (way == 3) a[72 + atomic_inc(a + 6)] = 1;
  if (way == 4) atomic_add(a + 7, 1);
  if (way == 5 && i % 8 == 0) { while (a[6] < i / 8) {} atomic_inc(a + 6); }
}"""


@pytest.mark.xdist_group("scatters")
@pytest.mark.parametrize(
    ("way", "phrase"),
    [(0, None), (1, "gave another out["), (2, "different values to a[5]"), (3, "a["), (4, "a[7]")],
)
def test_scattering_groups_must_not_depend_on_each_other(way, phrase):
    spec = """
        param int way
        buffer int a[200], out[64]
        kernel scatter per item (i) { scatters a[*]  writes out[i] }
        run { scatter(a, out, way) over (64) local (8) }"""
    outcome = verify(spec, SCATTERING, "--set", f"way={way}")
    assert len(faults_of(outcome)) == (1 if phrase else 0)
    assert not phrase or phrase in outcome.stderr


@pytest.mark.xdist_group("scatters")
def test_a_group_that_waits_for_another_is_reported_and_does_not_hang():
    spec = """
        buffer int a[200], out[64]
        kernel scatter per item (i) { scatters a[*]  writes out[i] }
        run { scatter(a, out, 5) over (16) local (8) }"""
    (fault,) = faults_of(verify(spec, SCATTERING))
    assert "work-group" in fault.what
    assert "one waited for the other" in fault.rest


@pytest.mark.xdist_group("hidden")
@pytest.mark.parametrize(("reader", "writer"), [(40, 41), (21, 37), (2, 98), (-1, 98)])
def test_a_harmless_meeting_does_not_hide_a_race_on_the_same_line(reader, writer):
    kernels = """
        kernel void mark(volatile global int* seen, global int* out, int reader, int writer) {
          const int i = get_global_id(0);
          if (i > 1 && i != reader && i != writer) return;
          const int before = seen[i > 1];
          if (i != reader) seen[i > 1] = 1;
          else out[i] = before;
        }"""
    spec = """
        param int reader  param int writer
        buffer int seen[2], out[100]
        kernel mark per item (i) { scatters seen[*]  writes out[i] }
        run { mark(seen, out, reader, writer) over (100) local (1) }"""
    outcome = verify(spec, kernels, "--set", f"reader={reader}", "--set", f"writer={writer}")
    assert len(faults_of(outcome)) == (reader >= 0)
    assert reader < 0 or f"gave another out[{reader}]" in outcome.stderr


@pytest.mark.parametrize("reach", [0, 1])
def test_a_counter_for_each_row_excuses_no_race_between_rows(reach):
    kernels = """
        kernel void rows(volatile global int* lock, volatile global int* a, int reach) {
          const int y = get_global_id(1);
          while (atomic_cmpxchg(lock + y, 0, 1) != 0) {}
          a[y + 1] += 1 + reach * a[y + 1 - reach];
          atomic_xchg(lock + y, 0);
        }"""
    spec = """
        param int reach
        buffer int lock[4], a[5]
        kernel rows per item (x, y) { writes lock[y], a[y + 1]  reads a[y..y + 1] }
        run { rows(lock, a, reach) over (8, 4) local (1, 1) }"""
    assert len(faults_of(verify(spec, kernels, "--set", f"reach={reach}"))) == reach


def test_groups_may_share_only_what_they_leave_unchanged_or_guard_with_a_lock():
    kernels = """
        kernel void sweep(global const int* from, global int* to, int colour) {
          const int i = get_global_id(0) + 1;
          const bool is_due = colour < 0 || i % 2 == colour;
          to[i] = is_due ? from[i - 1] + from[i + 1] + 1 : from[i];
        }
        kernel void last(global int* a) { a[3] = 1; a[2] = get_group_id(0); }
        kernel void locked(volatile global int* lock, volatile global int* a) {
          while (atomic_cmpxchg(lock, 0, 1) != 0) {}
          a[0] += get_global_id(0);
          atomic_xchg(lock, 0);
        }"""
    spec = """
        buffer int a[66], lock[1]
        kernel sweep per item (i) { reads from[i..i+2]  writes to[i + 1] }
        kernel last per item (i) { writes a[*] }
        kernel locked per item (i) { writes lock[0], a[0] }
        run {
          for colour in 0..1 { sweep(a, a, colour) over (64) local (1) }
          locked(lock, a) over (8) local (1)
          last(a) over (8) local (4)
          sweep(a, a, -1) over (64) local (1)
        }"""
    outcome = verify(spec, kernels)
    collision, race = faults_of(outcome)
    assert collision.kernel == "last"
    assert collision.what.endswith("write different values to a[2]")
    assert "in launch 3 of 'sweep'" in outcome.stderr
    assert "split none" in race.rest


STRAYING = """
constant int table[4] = {1, 2, 3, 4};
kernel void stray(global int* a, constant int* c, global int* idle, local int* room, long far,
                  int way) {
  local int tile[8];
  int own[4] = {0, 0, 0, 0};
  const int i = get_global_id(0);
  own[i % 4] = tile[i] = room[i] = i;
  if (way == 1) a[far] = 1;
  if (way == 2) a[i] = c[-far];
  if (way == 3) tile[far] = 1;
  if (way == 4) room[far] = 1;
  if (way == 5) own[far] = 1;
  if (way == 6) a[i] = table[far];
  if (way == 7) vstore4((int4)(1), 0, a + 6);
  if (way == 8) idle[i] = 1;
  if (way == 9) { int k = 0; while (c[k] != 5) ++k; a[i] = k; }
  if (way == 10) atomic_inc((i % 2 ? a : idle) + far);
  barrier(CLK_LOCAL_MEM_FENCE);
  event_t copied = async_work_group_copy(tile, a, way == 11 ? 9 : 8, 0);
  wait_group_events(1, &copied);
  a[i] = own[way % 4] + tile[7 - i] + room[7 - i];
}"""


@pytest.mark.xdist_group("strays")
@pytest.mark.parametrize(
    ("way", "phrase"),
    [
        (1, f"writes element {2**40} of 'a', which has only 8 elements"),
        (2, f"reads element {-(2**40)} of 'c'"),
        (3, "writes outside the local array 'tile'"),
        (4, "writes outside the local array 'room'"),
        (5, "writes outside the private array 'own'"),
        (6, "reads outside the constant array 'table'"),
        (7, "writes element 8 of 'a'"),
        (8, "'idle' is listed as unused"),
        (9, "reads element 8 of 'c'"),
        (10, "writes outside all the buffers"),
        (11, "reads element 8 of 'a'"),
    ],
)
def test_a_stray_access_is_reported_and_not_made(way, phrase):
    spec = """
        param int way
        buffer int a[8], c[8], idle[8]
        kernel stray per group (g) { writes a[*]  reads c[*]  unused idle }
        run {
          stray(a, c, idle, local(8), 1 << 40, 0) over (8) local (8)
          while 1 { stray(a, c, idle, local(8), 1 << 40, way) over (8) local (8) }
        }"""
    outcome = verify(spec, STRAYING, "--set", f"way={way}")
    assert {fault.line for fault in faults_of(outcome)} == {
        line_with(STRAYING, f"way == {way})"[: -1 if way == 11 else None])
    }
    assert phrase in outcome.stderr
    assert "in launch 2 of" in outcome.stderr


def test_a_wide_clause_is_noted_with_its_bytes_and_is_no_fault():
    kernels = """
        kernel void add(global const double* a, global const double* b, global double* c) {
          const int at = get_global_id(1) * 1024 + get_global_id(0);
          c[at] = a[at] + b[at];
        }"""
    spec = """
        buffer double a[64, 1024], b[64, 1024], c[64, 1024]
        kernel add per item (x, y) { reads a[y-2..y+2, x], b[y, x-1..x+1]  overwrites c[y, x] }
        run { add(a, b, c) over (1024, 64) }"""
    told = verify(spec, kernels).succeeded().stderr
    assert told.count("note:") == 1
    assert "declares 5120 elements of 'a' here, and touched 1024" in told
    assert "32.0 KiB" in told


@pytest.mark.parametrize("compiler", ["clang", ""])
def test_a_cuda_kernel_is_reported_by_its_own_lines(compiler, monkeypatch):
    monkeypatch.setenv("DCL_NVCC", compiler)
    kernels = """
        __global__ void shift(const float* from, float* to, float* total, int n) {
          int i = blockIdx.x * blockDim.x + threadIdx.x;
          float own = from[i];
          if (i + 1 < n)
            own += from[i + 1];
          atomicAdd(total, own + 1);
          to[i] = __shfl_down_sync(~0u, own, 1);
        }"""
    spec = """
        buffer float a[64], b[64], total[1]
        kernel shift per item (i) { reads from[i]  overwrites to[i]  reduces(+) total[0] }
        run { shift(a, b, total, 64) groups (2) local (32) }"""
    (fault,) = faults_of(verify(spec, kernels, source="job.cu"))
    assert (fault.file, fault.line) == ("job.cu", line_with(kernels, "i + 1]"))
    assert fault.what.startswith("work-item (31) reads from[32]")
