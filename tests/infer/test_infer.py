"""What `dcl infer` prints for kernels of each kind, and what a job then does."""

import re
import shutil
from pathlib import Path

import numpy as np
import pytest

from examples.support import catalogue
from harness import ROOT, assert_same_bits, build_text, dcl, read_datasets, run
from tests.cuda.either_compiler import with_each_compiler

BUFFERS = """source "job.cl"
param int n = 64
param int k = 3
buffer float a[n, n], b[n, n], line[n]
buffer int list[n], counts[8]
"""
HEAD = "const int x = get_global_id(0), y = get_global_id(1);"
POINTERS = "global float* a, global float* b, global float* line, global int* list, global int* c"
LAUNCH = "f(a, b, line, list, counts, n, k) over (n, n)"


def write_job(body, launches=LAUNCH, function=""):
    source = f"kernel void f({POINTERS}, int n, int k) {{\n{HEAD}\n{body}\n}}\n"
    Path("job.cl").write_text(source)
    Path("job.dcl").write_text(f"{BUFFERS}{function}\nrun {{ {launches} }}\n")


def inferred(body, launches=LAUNCH):
    """The statements, without `unused`, on one line. They must pass the checker in silence."""
    write_job(body, launches)
    text = dcl("infer", "job.dcl").succeeded().stdout
    write_job(body, launches, text)
    assert dcl("check", "job.dcl").succeeded().stderr == ""
    lines = [line for line in text.splitlines() if line.startswith("  ") and "unused" not in line]
    return " ".join(" ".join(lines).split())


ADD = """int seen = as_int(line[x]), old;
do {{
  old = seen;
  seen = atomic_cmpxchg((global int*)&line[x], old, as_int(as_float(old) {} 2));
}} while (seen != old);"""
STORE = "b[y * n + x] ="
OWN = "overwrites b[y, x]"


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        (f"{STORE} a[x * n + y];", f"reads a[x, y] {OWN}"),
        (f"{STORE} a[y * n + (x + n - 1) % n];", f"reads a[y, wrap(x - 1)] {OWN}"),
        (f"{STORE} a[(y == n - 1 ? 0 : y + 1) * n + x];", f"reads a[wrap(y + 1), x] {OWN}"),
        (f"{STORE} a[y * n + max(x - 1, 0)];", f"reads a[y, max(0, x - 1)] {OWN}"),
        # The column may leave its row, where a shaped slice would drop it.
        (f"{STORE} y > 0 ? a[y * n + x - 1] : 0;", f"reads a[y * n + x - 1] {OWN}"),
        (f"{STORE} line[list[x]];", f"reads line[list[x]], list[x] {OWN}"),
        (f"{STORE} line[(uchar)(x * y * 7919 * 7919)];", f"reads line[0..<256] {OWN}"),
        ("for (int i = 0; i < n; ++i) line[x] += a[i * n + x];", "reads a[*, x] writes line[x]"),
        ("if (a[y * n + x] > 0) b[y * n + x] = x;", "reads a[y, x] writes b[y, x]"),
        ("if (a[y * n + x] > 0) c[0] = k;", "reads a[y, x] scatters c[0]"),
        ("atomic_max(&c[x & 7], y);", "reduces(max) c[wrap(x)]"),
        (ADD.format("+"), "reduces(+) line[x]"),
    ],
)
def test_the_clauses_are_those_that_a_person_would_write(body, expected):
    assert inferred(body) == expected


@pytest.mark.parametrize(
    "body",
    [
        "list[atomic_inc(c)] = x;",
        "atomic_add(c, 1); atomic_max(c + 1, x);",
        "atomic_add(c, 1); b[y * n + x] = c[0];",
        "while (atomic_cmpxchg(c, 0, 1)); line[0] += 1; atomic_xchg(c, 0);",
        "if (x == 0) c[0] = 1; while (!*(volatile global int*)c);",
        ADD.format("*"),
        ADD.format("+") + "b[y * n + x] = seen;",
    ],
)
def test_groups_that_may_talk_are_left_whole(body):
    text = inferred(body)
    assert re.search(r"its groups may talk through .* at job.cl:\d.*split none$", text)
    assert "reduces" not in text


def test_a_wide_clause_says_why():
    assert inferred(f"{STORE} line[(int)a[y * n + x]];").startswith(
        "reads a[y, x] # Widened, as at job.cl:3 the index depends on a real. reads line[*]"
    )


def test_an_index_buffer_that_is_written_under_another_name_is_not_trusted():
    body = f"{STORE} line[list[x]]; if (k < 0) c[0] = y;"
    assert "line[list[x]]" in inferred(body)
    assert "line[*]" in inferred(body, LAUNCH.replace("counts", "list"))


def test_a_buffer_that_is_read_under_another_name_is_not_overwritten():
    body = f"{STORE} a[y * n + x];"
    assert inferred(body, LAUNCH.replace("(a,", "(b,")) == "reads a[y, x] writes b[y, x]"


def test_a_shape_must_hold_in_every_launch():
    other = "f(a, b, line, list, counts, n / 2, k) over (n / 2, n)"
    assert inferred(f"{STORE} x;", f"{LAUNCH}\n{other}") == "overwrites b[y * n + x]"


def test_a_division_that_the_kernel_guards_does_not_stop_the_job():
    kernels = """kernel void f(global const int* a, global int* b, int k) {
      const int i = get_global_id(0);
      b[i] = a[i] != 0 ? a[i / k] : i;
    }"""
    spec = """source "job.cl" param int k = 2 buffer int a[99], b[99]
      run { f(a, b, k) over (99)  store b }"""
    run(build_text(spec, kernels), 2, "--set", "k=0", "--strict").succeeded()
    assert_same_bits(read_datasets("job.h5")["b"], np.arange(99, dtype=np.int32))


def test_a_sum_that_wraps_round_only_with_other_settings_gives_the_right_result():
    kernels = """kernel void fill(global int* a) { a[get_global_id(0)] = get_global_id(0); }
    kernel void f(global const int* a, global int* b, uint k) {
      const uint i = get_global_id(0);
      b[i] = i + k < 900 ? a[i + k] : -1;
    }"""
    spec = """source "job.cl" param uint k = 2 buffer int a[900], b[900]
      run { fill(a) over (900)  f(a, b, k) over (900)  store b }"""
    for k in (2, -500):
        run(build_text(spec, kernels), 3, "--set", f"k={k % 2**32}", "--strict").succeeded()
        moved = np.arange(900, dtype=np.int32) + np.int32(k)
        expected = np.where((moved >= 0) & (moved < 900), moved, np.int32(-1))
        assert_same_bits(read_datasets("job.h5")["b"], expected)


def test_a_hash_may_overflow_by_an_argument():
    body = f"const int hash = x * k + 12345; {STORE} hash < 0 ? a[0] : line[x];"

    assert re.search(r"a\[0", inferred(body, LAUNCH.replace("k)", "1103515245)")))


def test_padding_that_the_kernel_skips_draws_no_warning():
    kernels = """kernel void f(global const int* at, global const float* is, global float* b) {
      const int i = get_global_id(0);
      if (is[i] > 0) b[i] = is[at[i]];
    }"""
    spec = """source "job.cl" buffer int at[99] buffer float is[99], b[99]
      run { at = 1000  f(at, is, b) over (99)  store b }"""
    for ranks in (1, 2):
        assert run(build_text(spec, kernels), ranks, "--quiet").succeeded().stderr == ""


def test_a_kernel_that_runs_whole_says_why_at_its_launch():
    kernels = """kernel void queue(global int* a, global int* end) { a[atomic_inc(end)] = 7; }
    #define TEN(x) x x x x x x x x x x
    kernel void vast(global int* a) { TEN(TEN(TEN(a[get_global_id(0)] += 0;))) a[0] += 0; }"""
    spec = """source "job.cl" buffer int a[50], end[1]
run {
  queue(a, end) over (50) local (1)
  vast(a) over (50) local (1)
  store a
}"""
    stderr = run(build_text(spec, kernels), 2, "--quiet").succeeded().stderr
    assert (
        "job.dcl:3:3: warning: 'queue' runs whole on one device, because its groups may" in stderr
    )
    assert "job.dcl:4:3: warning: 'vast' runs whole on one device, because it has no" in stderr
    assert "None is inferred, as it is too large to analyse" in stderr
    assert list(read_datasets("job.h5")["a"]) == [7] * 50


def test_a_kernel_that_is_too_large_gets_no_meta_function():
    write_job("\n".join(f"b[x * {i}] += 1;" for i in range(1500)))
    assert "gets no meta-function, as it is too large" in dcl("infer", "job.dcl").succeeded().stdout
    assert dcl("check", "job.dcl").succeeded().stderr == ""


CSR = """__global__ void rows(const int* first, const int* columns, const float* x,
    float* y, int n) {
  const int row = blockIdx.x * blockDim.x + threadIdx.x;
  if (row >= n) return;
  float sum = 0;
  for (int k = first[row]; k < first[row + 1]; ++k) sum += x[columns[k]];
  y[row] = sum;
}"""


@with_each_compiler
def test_compressed_rows_survive_a_cuda_compiler(compiler):
    Path("job.cu").write_text(CSR)
    Path("job.dcl").write_text("""source "job.cu" param int n
      buffer int first[n + 1], columns[9 * n] buffer float x[n], y[n]
      run { rows(first, columns, x, y, n) groups (ceil_div(n, 64)) local (64) }""")
    text = dcl("infer", "job.dcl", env=compiler).succeeded().stdout
    assert "x[columns[k]]" in text
    assert "Widened" not in text


STENCIL = f"if (y + 1 < n) {STORE} a[y * n + x] + a[(y + 1) * n + x];"


@pytest.mark.parametrize(
    ("clauses", "phrases"),
    [
        ("reads a[y, x] writes b[y, x]", ["reads a[32, 31] at job.cl:3", "Work-item (31, 31)"]),
        ("reads a[y..y+1, x], b[y, x]", ["writes b[31, 31]", "overwrites b[y, x]"]),
        ("writes b[y, x] unused a", ["which you can paste:\n  reads a[y .. y + 1, x]"]),
    ],
)
def test_check_warns_of_a_clause_that_is_too_narrow(clauses, phrases):
    write_job(STENCIL, function=f"kernel f per item (x, y) {{ {clauses} unused line, list, c }}")
    stderr = dcl("check", "job.dcl").succeeded().stderr
    assert stderr.count("warning:") == 1
    for phrase in phrases:
        assert phrase in stderr


@pytest.mark.parametrize(
    ("body", "clauses", "launch"),
    [
        # Only the user knows the data.
        ("if (b[y * n + x] > 0) b[y * n + x] = a[0];", "unused a", LAUNCH),
        ("if (k > 5) b[y * n + x] = a[0];", "unused a", LAUNCH),
        (f"{STORE} a[0];", "unused a", f"if k > 5 {{ {LAUNCH} }}"),
        # Another item of the group names it.
        (f"{STORE} a[y * n + (x ^ 1)];", "reads a[y, x]", f"{LAUNCH} local (2, 1)"),
    ],
)
def test_check_is_silent_where_nothing_is_proved(body, clauses, launch):
    function = f"kernel f per item (x, y) {{ writes b[y, x] {clauses} unused line, list, c }}"
    write_job(body, launch, function)
    assert dcl("check", "job.dcl").succeeded().stderr == ""


SOURCES = [
    *sorted(catalogue.FOLDER.glob("*/*.c[lu]")),
    *(ROOT / "tests" / "cuda" / "specs" / name for name in ("kinds.cu", "bare.ptx")),
]


@pytest.mark.parametrize("source", SOURCES, ids=lambda path: path.name)
def test_a_starter_spec_passes_check(source):
    shutil.copy(source, ".")
    options = ["--options", "-DTILE=8"] if source.stem == "matmul" else []

    text = dcl("infer", source.name, *options).succeeded().stdout

    assert re.search(r"^kernel .* per ", text, re.MULTILINE)
    Path("first.dcl").write_text(text)
    assert "error" not in dcl("check", "first.dcl").succeeded().stderr


def test_bad_requests_get_one_error():
    Path("none.cl").write_text("int helper(int a) { return a; }")
    Path("broken.cl").write_text("kernel void f() { x; }")
    write_job("")
    dcl("infer", "none.cl").failed(2, "has no kernels")
    dcl("infer", "broken.cl").failed(2, "broken.cl:1:19")
    dcl("infer", "missing.cu").failed(2, "missing.cu")
    dcl("infer", "none.cl", "--set", "n=1").failed(2, "--set is for a spec")
    dcl("infer", "job.dcl", "--options", "-DX").failed(2, "--options is for")
