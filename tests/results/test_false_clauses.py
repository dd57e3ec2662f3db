"""A meta-function that is wrong gives the right result, or stops the job."""

import re
from pathlib import Path

import numpy as np
import pytest

import modes
from harness import assert_same_bits, build_text, dcl, read_datasets, run, sweep, write_datasets

N = 1000
START = np.arange(N, dtype=np.int32) % 17

KERNELS = """
#define ITEM const int i = get_global_id(0)
kernel void smooth(global const int* u, global int* v, int n) {
  ITEM; v[i] = i > 0 && i < n - 1 ? u[i - 1] + u[i] + u[i + 1] : u[i];
}
kernel void inner(global const int* u, global int* v, int n) {
  ITEM; if (i > 0 && i < n - 1) v[i] = u[i];
}
kernel void accumulate(global const int* u, global int* v, int n) { ITEM; v[i] += u[i]; }
kernel void mirror(global const int* u, global int* v, int n) { ITEM; v[n - 1 - i] = u[i]; }
kernel void tally(global const int* u, global int* v, int n) { ITEM; atomic_inc(v + u[i]); }
kernel void clear(global const int* u, global int* v, int n) { ITEM; if (u[i] == 3) v[5] = 0; }
kernel void keep_odd(global const int* u, global int* v, int n) {
  ITEM; if (u[i] & 1) v[1 + atomic_inc(v) % 999] = 7;
}
int fetch(global const int* from, int at) {
  return from[at];
}
kernel void upwind(global const int* u, global const float* speed, global int* v, int n) {
  ITEM; if (i >= n) return;
  v[i] = 3 * fetch(u, clamp(i - (int)speed[i], 0, n - 1)) + 1;
}
kernel void push(global const int* u, global const float* speed, global int* v, int n) {
  ITEM;
  v[(i + (int)speed[i]) % n] = u[i];
}
kernel void paint(global const int* colour, global int2* v) {
  const int c = colour[get_global_id(0)];
  if (c != 0) v[3] = c == 1 ? (int2)(1, 0) : (int2)(0, 1);
}
typedef struct { char mark; long count; } cell;
kernel void fields(global const int* colour, global cell* v) {
  const int c = colour[get_global_id(0)];
  if (c == 1) v[3].mark = 5;
  if (c == 2) v[3].count = 6;
}
"""


def line_of(phrase):
    (number,) = [n for n, line in enumerate(KERNELS.split("\n"), 1) if phrase in line]
    return number


def job(kernel, clauses, buffers, statements):
    return f"""source "job.cl"
let n = {N}
buffer {buffers}
kernel {kernel} per item (i) {{ {clauses} }}
run {{ {statements} }}
"""


def standings(outcome):
    return {one["pointer"]: one["clauses"] for one in outcome.report["pointers"]}


def smoothed(u, v):
    return np.concatenate([u[:1], u[:-2] + u[1:-1] + u[2:], u[-1:]])


def cleared(u, v):
    return np.where(np.arange(N) == 5, 0, v)


def tallied(u, v):
    return v + np.bincount(u, minlength=N)


def queued(u, v):
    odd = np.count_nonzero(u & 1)
    return np.concatenate([[100 + odd], v[1:101], [7] * odd, v[101 + odd :]])


# The kernel, its clauses, its result, and whether it is still cut.
MENDED = [
    ("smooth", "reads u[i - 1 .. i]  writes v[i]", smoothed, True),
    ("smooth", "writes v[i]", smoothed, True),
    ("inner", "reads u[i]  overwrites v[i]", lambda u, v: [100, *u[1:-1], 100], True),
    ("accumulate", "reads u[i]  overwrites v[i]", lambda u, v: u + v, True),
    ("accumulate", "reads u[i], v[i]", lambda u, v: u + v, True),
    ("accumulate", "reads u[i]  unused v", lambda u, v: u + v, True),
    ("accumulate", "reads u[i]  reduces(max) v[i]", lambda u, v: u + v, True),
    ("mirror", "reads u[i]  writes v[i]", lambda u, v: u[::-1], True),
    ("tally", "reads u[i]  scatters v[*]", tallied, True),
    ("tally", "reads u[i]  reduces(max) v[*]", tallied, True),
    ("clear", "reads u[i]  reduces(|) v[5]", cleared, True),
    ("keep_odd", "reads u[i]  reduces(+) v[*]", queued, False),
    ("keep_odd", "reads u[i]  scatters v[*]", queued, False),
]


@pytest.mark.parametrize("ranks", sweep([3], [1, 2, 4]))
@pytest.mark.parametrize(("kernel", "clauses", "result", "is_cut"), MENDED)
def test_a_false_clause_that_the_source_gives_away_is_mended(
    kernel, clauses, result, is_cut, ranks
):
    statements = f"u[i in *] = i % 17  v = 100  {kernel}(u, v, n) over (n)  store v"
    spec = job(kernel, clauses, "int u[n], v[n]", statements)
    outcome = run(build_text(spec, KERNELS), ranks).succeeded()
    assert list(read_datasets("job.h5")["v"]) == list(result(START, np.full(N, 100)))
    whole = [one["why"] for one in outcome.report["uncut"]]
    assert whole == (
        []
        if is_cut or ranks == 1
        else [f"its groups may talk through the atomic on 'v' at job.cl:{line_of('% 999')}"]
    )


def test_a_witness_gives_the_clause_to_paste_and_that_is_covered():
    Path("job.cl").write_text(KERNELS)
    launch = "smooth(u, v, n) over (n)"
    Path("job.dcl").write_text(job("smooth", MENDED[0][1], "int u[n], v[n]", launch))
    warned = dcl("check", "job.dcl").succeeded()
    assert warned.stdout == "smooth: covered v; replaced u\n"
    (pasted,) = re.findall(r"which you can paste:\n +(.*)\n", warned.stderr)

    Path("job.dcl").write_text(job("smooth", f"{pasted}  writes v[i]", "int u[n], v[n]", launch))
    mended = dcl("check", "job.dcl").succeeded()
    assert (mended.stdout, mended.stderr) == ("smooth: covered u, v\n", "")


LINKED = """
kernel void neighbour(global const int* a, global const int* link, global int* out) {
  const int i = get_global_id(0), j = link[i];
  out[i] = a[i];
  if (j >= 0 && link[j] != 0) out[i] += a[j];
}
kernel void walk(global const int* a, global const int* link, global int* out) {
  out[get_global_id(0)] = 0;
  for (int j = get_global_id(0); j != -1; j = link[j]) out[get_global_id(0)] += a[j];
}
kernel void show(global const int* a, global const int* link, global int* out) {
  const int i = get_global_id(0);
  out[i] = a[(link[i] + 1000) % 1000];
  if (i == 96) printf("%d\\n", out[i]);
}
kernel void few_links(global const int* a, global const int* link, global int* out) {
  int j = get_global_id(0);
  for (int step = 0; step < 3 && j != -1; ++step) j = link[j];
  out[get_global_id(0)] = j;
}
kernel void wait(global const int* a, global const int* link, volatile global int* out) {
  const int i = get_global_id(0);
  while (i > 0 && out[i - 1] == 0) {}
  out[i] = 1;
}
"""
LINKS = np.where((np.arange(N) % 97 == 96) | (np.arange(N) == N - 1), -1, np.arange(N) + 1)
ENDS = np.minimum(np.arange(N) // 97 * 97 + 97, N)


def linked(kernel, clauses):
    statements = f"a[i in *] = i + 7  load link  {kernel}(a, link, out) over (n)  store out"
    program = build_text(job(kernel, clauses, "int a[n], link[n], out[n]", statements), LINKED)
    return run(program, 3, "--input", write_datasets("in.h5", link=LINKS.astype(np.int32)))


def test_a_lookup_outside_its_buffer_drops_both_arms_of_a_clause():
    clauses = "let j = link[i]  if link[j] != 0 { reads a[i], a[j] } else { reads a[i] }"
    assert standings(linked("neighbour", clauses).succeeded())["a"] == "reads guarded"
    tested = "let j = link[i]  reads a[i]  if j >= 0 && link[j] != 0 { reads a[j] }"
    assert standings(linked("neighbour", tested).succeeded())["a"] == "covered"
    expected = np.arange(N) + 7 + np.where(LINKS >= 0, LINKS + 7, 0)
    assert list(read_datasets("job.h5")["out"]) == list(expected)


def test_a_load_is_not_guarded_if_a_wrong_value_could_keep_a_loop_going():
    outcome = linked("walk", "reads link[i .. i + 2], a[*]").succeeded()
    assert standings(outcome)["link"] == "unguardable"
    assert list(read_datasets("job.h5")["out"]) == [
        sum(range(i + 7, ENDS[i] + 7)) for i in range(N)
    ]
    assert (
        standings(linked("few_links", "reads link[i .. i + 2]").succeeded())["link"]
        == "reads guarded"
    )


def test_a_kernel_that_prints_is_not_guarded():
    assert linked("show", "reads a[i + 1]").succeeded().stdout == f"{N - 1 + 7}\n"


def test_races_does_not_cut_groups_that_wait_for_one_another():
    outcome = linked("wait", "reads out[i - 1]  writes out[i]  races out").succeeded()
    assert [one["kernel"] for one in outcome.report["uncut"]] == ["wait"]


def moving(kernel, clauses, after="store v"):
    """Its speeds come from a file, so that no proof can know them."""
    statements = f"""load speed  u[i in *] = i % 17
  for s in 1..4 {{ {kernel}(u, speed, v, n) over (n)  swap u, v }}
  swap u, v  {after}"""
    spec = job(
        kernel, f"reads speed[i]  {clauses}", "int u[n], v[n]  buffer float speed[n]", statements
    )
    return build_text(spec, KERNELS)


def speeds(usual, **others):
    given = np.full(N, usual, np.float32)
    for name, value in others.items():
        given[int(name[2:])] = value
    return "--input", write_datasets("in.h5", speed=given)


UPWIND = "reads u[i - 1 .. i + 1]  overwrites v[i]"


@pytest.mark.parametrize(
    "mode", sweep([{}, modes.MODES[1]], [modes.ALWAYS_BALANCED, *modes.MODES[2:]])
)
def test_a_guarded_clause_that_holds_changes_nothing(mode):
    outcome = run(moving("upwind", UPWIND), 3, *speeds(1.5), "--strict", env=mode).succeeded()
    expected = START
    for _ in range(4):
        expected = 3 * expected[np.maximum(np.arange(N) - 1, 0)] + 1
    assert_same_bits(read_datasets("job.h5")["v"], expected)
    assert standings(outcome) == {"u": "reads guarded", "speed": "covered", "v": "covered"}
    assert outcome.report["bytes_sent"] < START.nbytes


@pytest.mark.parametrize("mode", sweep([{}, modes.COPIED], [modes.ALWAYS_BALANCED, *modes.MODES]))
def test_a_read_that_no_clause_names_stops_the_job(mode):
    run(moving("upwind", UPWIND), 2, *speeds(0, at900=800), env=mode).failed(
        1,
        "job.dcl:6:",
        f"'upwind' reads u[100] at job.cl:{line_of('return from[at]')}, and no clause names it",
        "Work-item (900)",
    )
    assert not Path("job.h5").exists()


def test_a_write_that_no_clause_lets_happen_stops_the_job():
    program = moving("push", "reads u[i]  writes v[i]")
    assert standings(run(program, 2, *speeds(0)).succeeded())["v"] == "writes guarded"
    assert_same_bits(read_datasets("job.h5")["v"], START)
    run(program, 2, *speeds(0, at900=200)).failed(
        1, f"'push' writes v[100] at job.cl:{line_of('% n] = u[i]')}", "Work-item (900)"
    )


@pytest.mark.parametrize(
    ("after", "options"),
    [
        ('print "value {v[100]}"', []),
        ('background { print "value {v[100]}" }', []),
        ("for s in 1..3 { append v[100] }", ["--checkpoint", "saved", "--checkpoint-every", "0"]),
    ],
)
def test_nothing_is_seen_of_a_launch_that_breached_on_another_rank(after, options):
    program = moving("push", "reads u[i]  writes v[i]", after)
    outcome = run(program, 2, *speeds(0, at900=200), *options).failed(1, "'push' writes v[100]")
    assert "value" not in outcome.stdout
    assert not Path("job.h5").exists()
    assert not list(Path().glob("saved/*.h5"))


STRIDED = """
kernel void pick(global const float* u, global const float* shift, global float* v) {
  const int i = get_global_id(0);
  const float2 pair = vload2(0, u + 5 * i + (int)shift[i]);
  v[i] = pair.x * pair.y + shift[i];
}
"""
STRIDED_SPEC = """source "job.cl"
let n = 20000
buffer float u[5 * n], shift[n], v[n]
kernel pick per item (i) { reads u[5 * i .. 5 * i + 2], shift[i]  overwrites v[i] }
run { load shift  u[i in *] = i % 13  pick(u, shift, v) over (n)  store v }
"""


@pytest.mark.parametrize("mode", [{}, modes.COPIED | modes.COMPACT])
def test_a_guard_knows_the_gaps_within_a_part(mode):
    program = build_text(STRIDED_SPEC, STRIDED)
    shift = np.arange(20000, dtype=np.float32) % 2
    first = 5 * np.arange(20000) + shift.astype(int)
    run(program, 3, "--input", write_datasets("in.h5", shift=shift), env=mode).succeeded()
    expected = first % 13 * ((first + 1) % 13) + shift
    assert_same_bits(read_datasets("job.h5")["v"], expected.astype(np.float32))

    # Only the second lane of this load falls in a gap.
    shift[9000] = 2
    run(program, 3, "--input", write_datasets("in.h5", shift=shift), env=mode).failed(
        1, "'pick' reads u[45002] at job.cl:4", "Work-item (9000)"
    )


HEAVY = """
kernel void react(global const uint* u, global const float* shift, global uint* v) {
  const int i = get_global_id(0);
  uint value = u[STEP * i + (int)shift[i]];
  for (int r = 0; r < 200; ++r) value = value * 1664525 + 12345 ^ value >> 7;
  v[i + (shift[i] == 0.5f ? 15000 : 0)] = value;
}
"""
HEAVY_SPEC = """source "job.cl" options "-DSTEP={step}"
let n = 20000
buffer uint u[{step} * n + 1], v[n]
buffer float shift[n]
kernel react per item (i) {{ reads u[{step} * i .. {step} * i + 1], shift[i]  writes v[i] }}
run {{ load shift  u[i in *] = i  react(u, shift, v) over (n)  store v }}
"""


@pytest.mark.parametrize(("step", "beyond"), [(1, 15000), (3, 2)])
def test_a_guarded_kernel_keeps_its_vectors(step, beyond):
    program = build_text(HEAVY_SPEC.format(step=step), HEAVY)
    shift = np.arange(20000, dtype=np.float32) % 2
    expected = (step * np.arange(20000) + shift).astype(np.uint32)
    for _ in range(200):
        expected = expected * np.uint32(1664525) + np.uint32(12345) ^ expected >> np.uint32(7)

    def outcome():
        return run(program, 2, "--input", write_datasets("in.h5", shift=shift), *modes.CPU)

    report = outcome().succeeded().report
    assert_same_bits(read_datasets("job.h5")["v"], expected)
    assert all(variant["width"] > 1 for variant in report["variants"])
    shift[100] = beyond
    outcome().failed(1, f"reads u[{step * 100 + beyond}] at job.cl:4", "Work-item (100)")
    shift[100] = 0.5
    outcome().failed(1, "writes v[15100] at job.cl:6", "Work-item (100)")


CUDA = """__global__ void upwind(const float* __restrict__ u, const float* speed, float* v, int n) {
  __shared__ float tile[100];
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  tile[threadIdx.x] = u[max(i - (int)speed[i], 0)];
  __syncthreads();
  v[i] = tile[99 - threadIdx.x];
}
"""


def test_a_cuda_kernel_is_guarded_and_named_by_its_own_line():
    Path("job.cu").write_text(CUDA)
    statements = "load speed  u[i in *] = i  upwind(u, speed, v, n) over (n) local (100)  store v"
    spec = job("upwind", f"reads speed[i]  {UPWIND}", "float u[n], v[n], speed[n]", statements)
    Path("job.dcl").write_text(spec.replace("job.cl", "job.cu"))
    dcl("run", "job.dcl", "-n", 2, *speeds(1)).succeeded()
    expected = np.maximum(np.arange(N) - 1, 0).reshape(-1, 100)[:, ::-1].ravel()
    assert list(read_datasets("job.h5")["v"]) == list(expected)
    dcl("run", "job.dcl", "-n", 2, *speeds(1, at900=800)).failed(1, "reads u[100] at job.cu:4")


def painting(kernel, element, clauses, first, last, after):
    statements = (
        f"colour[0] = {first}  colour[n - 1] = {last}  {kernel}(colour, v) over (n)  {after}"
    )
    spec = job(
        kernel, f"reads colour[i]  {clauses}", f"int colour[n]  buffer {element} v[n]", statements
    )
    return build_text(spec, KERNELS)


@pytest.mark.parametrize("mode", [{}, modes.COPIED])
def test_stores_of_two_parts_are_merged_whole_or_stop_the_job(mode):
    agreeing = painting("paint", "int2", "scatters v[*]", 2, 2, "store v")
    run(agreeing, 3, "--strict", env=mode).succeeded()
    assert list(read_datasets("job.h5")["v"][3]) == [0, 1]

    # Byte by byte, these two would merge to (1, 1).
    differing = painting("paint", "int2", "scatters v[*]", 1, 2, "store v")
    run(differing, 3, env=mode).failed(1, "two parts of 'paint' store different values in v[3]")
    racing = painting("paint", "int2", "scatters v[*]  races v", 1, 2, "store v")
    run(racing, 3, "--strict", env=mode).succeeded()
    assert list(read_datasets("job.h5")["v"][3]) in ([1, 0], [0, 1])


@pytest.mark.parametrize("mode", [{}, modes.COPIED])
def test_two_parts_may_store_different_fields_of_one_element(mode):
    run(painting("fields", "cell", "scatters v[*]", 1, 2, "store v"), 3, env=mode).succeeded()
    assert tuple(read_datasets("job.h5")["v"][3]) == (5, 6)
