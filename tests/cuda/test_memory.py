"""Generic addresses, atomics, and what a kernel prints or traps at."""

from pathlib import Path

import numpy as np
import pytest

from harness import dcl
from tests.cuda.either_compiler import CLANG, SPECS, check, with_each_compiler
from tests.cuda.translated import PTX_HEAD, launch, text_of, translate_ptx

X = np.random.default_rng(3).integers(1, 100, 32, np.int32)
T = np.arange(32)
PASSES = X[0] % 4 + 3
CALLED = np.where(X % 2, 2 * X, -X)
RESULTS = {
    "read_anywhere": np.choose(X % 5, [X[6], 1003, -X, 5, 9]),
    "write_anywhere": np.choose(X % 3, [7, 70, 700]),
    "atomics_anywhere": [X[X % 2 == 0].sum(), X[X % 2 == 1].sum()] + [0] * 30,
    "spaces_told_apart": np.choose(T % 5, [1, 2, 4, 8, 1]),
    "tables_of_pointers": np.where(X % 2, sum(b"cde"), sum(b"ab")),
    "shared_arrays_swap": np.roll(X, -PASSES) + PASSES + 100 * (PASSES % 2 == 0),
    "pointers_as_numbers": np.minimum(T, np.flatnonzero(X % 7 == 0)[0]) + 100 * X[T // 4 * 4],
    "calls_through_pointers": np.where(T % 2, CALLED**2, 2 * CALLED + 2),
}


@with_each_compiler
@pytest.mark.parametrize("level", ["-O0", "-O3"])
def test_an_address_reaches_its_own_memory(level, compiler):
    text = text_of(SPECS / "addresses.cu", level, compiler)
    for kernel, wanted in RESULTS.items():
        out = np.zeros_like(X)
        launch(text, kernel, [X.copy(), out], 1, 32)
        np.testing.assert_array_equal(out, wanted, kernel)


def test_every_atomic_gives_the_old_value_and_leaves_the_new():
    updates = {
        "add.u32": lambda old, a: old + a,
        "add.u64": lambda old, a: old + a,
        "add.f32": lambda old, a: old + a,
        "add.f64": lambda old, a: old + a,
        "inc.u32": lambda old, a: 0 if old >= a else old + 1,
        "dec.u32": lambda old, a: a if old == 0 or old > a else old - 1,
    }
    for bits in (32, 64):
        updates |= {f"{f.__name__}.{kind}{bits}": f for f in (min, max) for kind in "us"}
        updates |= {
            f"and.b{bits}": lambda old, a: old & a,
            f"or.b{bits}": lambda old, a: old | a,
            f"xor.b{bits}": lambda old, a: old ^ a,
            f"exch.b{bits}": lambda old, a: a,
            f"cas.b{bits}": lambda old, a: 77 if old == a else old,
        }
    # For each case a thread has four slots: the word, the operand, the old value, and a copy.
    cases = [(name, space) for name in updates for space in ("global", "shared")]
    body = ""
    for index, (name, space) in enumerate(cases):
        kind, at = name[-3:], 32 * index
        word = f"%at+{at}" if space == "global" else "%own"
        body += f"""{{ .reg .{kind} a, r;
            ld.global.{kind} a, [%at+{at}];  st.{space}.{kind} [{word}], a;
            ld.global.{kind} a, [%at+{at + 8}];
            atom.{space}.{name} r, [{word}], a{", 77" * name.startswith("cas")};
            st.global.{kind} [%at+{at + 16}], r;
            ld.{space}.{kind} r, [{word}];  st.global.{kind} [%at+{at + 24}], r; }}\n"""
    pairs = [(5, 5), (0, 9), (3, 9), (12, 9), (-2, 3), (6, -8)]
    text = translate_ptx(f"""{PTX_HEAD}.entry k(.param .u64 slots) {{
        .shared .align 8 .b8 words[64];  .reg .b64 %at, %own;  .reg .b32 %t;
        mov.u32 %t, %tid.x;  ld.param.u64 %at, [slots];  mov.u64 %own, words;
        mad.wide.u32 %at, %t, {32 * len(cases)}, %at;  mad.wide.u32 %own, %t, 8, %own;
        {body} }}""").succeeded()
    slots = np.zeros((len(pairs), len(cases), 4), np.uint64)
    views = []
    for index, (name, _) in enumerate(cases):
        dtype = np.dtype({"s": "i", "f": "f"}.get(name[-3], "u") + str(int(name[-2:]) // 8))
        views.append(slots.view(dtype)[:, index, :: 8 // dtype.itemsize])
        views[-1][:, :2] = np.array(pairs).astype(dtype)
    before = [view[:, :2].copy() for view in views]
    launch(text.stdout, "k", [slots], 1, len(pairs))
    for (name, space), view, given in zip(cases, views, before, strict=True):
        wanted = [updates[name](old, a) for old, a in given.tolist()]
        if view.dtype.kind == "u":
            wanted = [value % 2 ** (8 * view.itemsize) for value in wanted]
        assert view[:, 2:].T.tolist() == [given[:, 0].tolist(), wanted], (name, space)


def run_text(source, launches, compiler, given=""):
    Path("k.cu").write_text("#include <cassert>\n#include <cstdio>\n" + source)
    Path("job.dcl").write_text(
        f'source "k.cu" {given} buffer int a[1] run {{ {launches} store a }}'
    )
    return dcl("run", "job.dcl", "-n", 1, "--quiet", env=compiler)


@with_each_compiler
def test_a_kernel_prints_and_a_failed_assertion_ends_the_job(compiler):
    source = """__global__ void k(int* a, int n) {
        printf("%c%3d%% %.12f %lld %zx\\n", 'n', n, n / 10.0, n * -(1ll << 40), size_t(255));
        assert(n < 8 || threadIdx.x < 3);
        *a = n;
    }"""
    both = "k(a, 7) groups (1) local (1)  k(a, 9) groups (1) local (8)"
    outcome = run_text(source, both, compiler).failed(1, "a CUDA kernel that fails an assertion")
    assert outcome.stdout.splitlines()[0] == "n  7% 0.700000000000 -7696581394432 ff"
    assert not Path("job.h5").exists()


def test_a_write_to_an_embedded_variable_is_never_lost():
    source = """__device__ int table[2] = {1, 2};
        __global__ void openly(int* a) { table[*a] = 3; }
        __global__ void in_secret(int* a) { int* volatile p[2] = {table, a}; *p[*a] = 3; }"""
    run_text(source, "openly(a) groups (1) local (1)", CLANG).failed(2, "table = BUFFER")
    run_text(source, "in_secret(a) groups (1) local (1)", CLANG).failed(1, "with no buffer")


def test_atomics_on_halves_leave_their_neighbours_alone():
    text = translate_ptx(f"""{PTX_HEAD}.entry k(.param .u64 a) {{
        .reg .b64 %at;  .reg .b16 %h;  .reg .b32 %pair;
        ld.param.u64 %at, [a];  mov.b16 %h, 0x3800;  mov.b32 %pair, 0x40003c00;
        red.global.add.noftz.f16 [%at+2], %h;
        red.global.add.noftz.f16x2 [%at+4], %pair;
        atom.global.cas.b16 %h, [%at+8], 0x4500, %h; }}""").succeeded()
    halves = np.arange(1, 7, dtype=np.float16)
    launch(text.stdout, "k", [halves], 1, 10)
    assert halves.tolist() == [1, 2 + 5, 3 + 10, 4 + 20, 0.5, 6]


@with_each_compiler
def test_variables_start_with_their_values_however_the_compiler_names_them(compiler):
    source = """__device__ int2 least[2] = {{0, 0}, {1000, -7}};
        static __constant__ int __step;
        namespace { __constant__ int scale = 100; }
        __device__ const int zeros[2] = {};
        __global__ void k(int* a) {
          const char* names[] = {"a", "bb", "ccc"};
          least[1].x = min(least[1].x, 5);
          *a = scale * least[1].x + least[1].y + __step + zeros[*a] + names[*a + 1][0];
        }
        __global__ void parent(int* a) { k<<<1, 1>>>(a); }"""
    given = "with least = pairs, __step = step, scale = by buffer int2 pairs[2]"
    given += " buffer int step[1], by[1]"
    launches = 'step[0] = 20  by[0] += 1  k(a) groups (1) local (1)  print "{a[0]}"'
    outcome = run_text(source, launches, compiler, given).succeeded()
    assert int(outcome.stdout) == 101 * 5 - 7 + 20 + ord("b")


def test_an_initial_value_that_is_not_copied_is_warned_of():
    source = "__device__ unsigned long long v = ~0ull;  __global__ void k() { ++v; }"
    outcome = check('source "k.cu" with v = b buffer ulong b[1] run { }', source).succeeded()
    assert "warning: 'b' starts as zeros, without the initial value of 'v'" in outcome.stderr
