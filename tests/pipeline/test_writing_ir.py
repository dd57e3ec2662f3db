"""IR that Clang does not make but a lifter may, written as OpenCL C, against Python's integers."""

import operator
import re
from pathlib import Path

import numpy as np
import pytest

from harness import execute
from tests.pipeline.writing import WRITER, run_kernels, written

HEAD = 'target triple = "spir64"\ntarget datalayout = "e-i64:64"\n'
GLOBAL = "ptr addrspace(1)"


def signed(value, bits):
    return (value ^ 1 << bits - 1) - (1 << bits - 1)


def quotient(a, b):
    return abs(a) // abs(b) * (1 if (a < 0) == (b < 0) else -1)


def operations(bits):
    """Each takes %a, %b, which is neither 0 nor -1, and %n, which is less than the width."""
    t = f"i{bits}"

    def s(value):
        return signed(value, bits)

    def intrinsic(name, *arguments):
        typed = ", ".join(word if " " in word else f"{t} {word}" for word in arguments)
        return f"call {t} @llvm.{name}.{t}({typed})"

    found = {
        f"{name} {t} %a, %b": lambda a, b, n, f=f: f(a, b)
        for name, f in [
            ("add", operator.add),
            ("sub", operator.sub),
            ("mul", operator.mul),
            ("xor", operator.xor),
            ("udiv", operator.floordiv),
            ("urem", operator.mod),
        ]
    }
    found |= {
        f"add {t} %a, -3": lambda a, b, n: a - 3,
        f"shl {t} %a, %n": lambda a, b, n: a << n,
        f"lshr {t} %a, %n": lambda a, b, n: a >> n,
        f"ashr {t} %a, %n": lambda a, b, n: s(a) >> n,
        f"sdiv {t} %a, %b": lambda a, b, n: quotient(s(a), s(b)),
        f"srem {t} %a, %b": lambda a, b, n: s(a) - s(b) * quotient(s(a), s(b)),
        f"sext i1 %less to {t}": lambda a, b, n: -(s(a) < s(b)),
        f"select i1 %less, {t} %a, {t} -1": lambda a, b, n: a if s(a) < s(b) else -1,
        f"load {t}, ptr %kept, align 1": lambda a, b, n: b,
    }
    if bits in (8, 16, 32, 64):
        found |= {
            intrinsic("smin", "%a", "%b"): lambda a, b, n: min(s(a), s(b)),
            intrinsic("umax", "%a", "%b"): lambda a, b, n: max(a, b),
            intrinsic("abs", "%a", "i1 false"): lambda a, b, n: abs(s(a)),
            intrinsic("ctpop", "%a"): lambda a, b, n: a.bit_count(),
            intrinsic("ctlz", "%n", "i1 false"): lambda a, b, n: bits - n.bit_length(),
            intrinsic("cttz", "%a", "i1 false"): lambda a, b, n: (
                (a & -a or 1 << bits).bit_length() - 1
            ),
            intrinsic("usub.sat", "%a", "%b"): lambda a, b, n: max(a - b, 0),
            intrinsic("fshl", "%a", "%b", "%a"): lambda a, b, n: (
                (a << bits | b) << a % bits >> bits
            ),
            intrinsic("fshr", "%a", "%b", "%n"): lambda a, b, n: (a << bits | b) >> n,
            intrinsic("fshr", "%a", "%a", "%n"): lambda a, b, n: (a << bits | a) >> n,
            intrinsic("fshr", "%a", "%b", "3"): lambda a, b, n: (a << bits | b) >> 3,
        }
    if bits in (16, 32, 64):
        found[intrinsic("bswap", "%a")] = lambda a, b, n: int.from_bytes(
            a.to_bytes(bits // 8, "big"), "little"
        )
    return found


def kernel_for(bits):
    """Each work-item has a row of 32 longs: its operands, which the results then replace."""
    t = f"i{bits}"
    lines = [
        f"define spir_kernel void @width{bits}({GLOBAL} %rows) {{",
        "%kept = alloca [8 x i8]\n%id = call i64 @get_global_id(i32 0)",
    ]
    for i in range(32):
        lines.append(f"%p{i} = getelementptr [32 x i64], {GLOBAL} %rows, i64 %id, i64 {i}")
    lines += [f"%{name} = load {t}, {GLOBAL} %p{i}, align 8" for i, name in enumerate("abn")]
    lines += [f"%less = icmp slt {t} %a, %b", f"store {t} %b, ptr %kept, align 1"]
    for i, operation in enumerate(operations(bits)):
        widened = f"zext {t} %r{i} to i64" if bits < 64 else f"freeze i64 %r{i}"
        lines.append(f"%r{i} = {operation}\n%w{i} = {widened}\nstore i64 %w{i}, {GLOBAL} %p{i}")
    return "\n".join([*lines, "ret void\n}\n"])


def test_integers_of_every_width_wrap_as_they_do_in_ir():
    widths = [3, 8, 16, 24, 32, 40, 64]
    text = "".join(map(kernel_for, widths))
    declared = {
        f"declare {result} {name}({re.sub(r' [^ ,]+(,|$)', lambda m: m[1], arguments)})\n"
        for result, name, arguments in re.findall(r"call (\w+) (@[\w.]+)\((.*)\)", text)
    }
    random, launches = np.random.default_rng(1), []
    for bits in widths:
        rows = np.zeros((64, 32), np.uint64)
        rows[:, 0] = random.integers(2**bits, size=64, dtype=np.uint64)
        rows[:3, 0] = np.array([0, 2 ** (bits - 1), 2**bits - 1], np.uint64)
        rows[:, 1] = random.integers(1, 2**bits - 1, size=64, dtype=np.uint64)
        rows[:, 2] = np.arange(64) % bits
        launches.append((f"width{bits}", 64, 1, [rows]))

    results, _ = run_kernels(written("k.ll", HEAD + "".join(declared) + text), launches)

    for bits, (*_, [given]), [result] in zip(widths, launches, results, strict=True):
        for i, (operation, model) in enumerate(operations(bits).items()):
            expected = [model(*row[:3]) % 2**bits for row in given.tolist()]
            assert result[:, i].tolist() == expected, operation


def test_bytes_keep_their_values_whatever_type_reads_them():
    program = written(
        "k.ll",
        HEAD
        + """
@table = addrspace(2) constant [8 x i8] c"\\01\\02\\03\\04\\05\\06\\07\\FF", align 4
@half = addrspace(3) global [16 x i8] undef, align 16
define spir_kernel void @k(ptr addrspace(1) %A.data, ptr byval([8 x i8]) align 4 %local, i32 %min) {
  %fixed = load i32, ptr addrspace(2) getelementptr (i8, ptr addrspace(2) @table, i64 4)
  %second = getelementptr i8, ptr %local, i64 4
  %passed = load i32, ptr %second
  %one = insertelement <4 x i32> <i32 undef, i32 undef, i32 0, i32 0>, i32 %fixed, i32 0
  %two = insertelement <4 x i32> %one, i32 %passed, i32 1
  store <4 x i32> %two, ptr addrspace(3) @half
  %at = getelementptr i8, ptr addrspace(3) @half, i32 %min
  store <2 x float> <float 0x7FF8000020000000, float 0xB6A0000000000000>, ptr addrspace(3) %at
  %all = load <2 x i64>, ptr addrspace(3) @half
  %number = ptrtoint ptr addrspace(1) %A.data to i64
  %pointer = inttoptr i64 %number to ptr addrspace(1)
  store <2 x i64> %all, ptr addrspace(1) %pointer
  ret void
}""",
    )
    arguments = [np.zeros(4, np.uint32), np.uint32([5, 6]).tobytes(), np.uint32(8)]

    [[result, *_]], _ = run_kernels(program, [("k", 1, 1, arguments)])

    assert result.tolist() == [0xFF070605, 6, 0x7FC00001, 0x80000001]
    assert "k(global uchar* A_data, bytes8_at4 local_, uint min_)" in program


def test_a_counted_loop_has_no_copies_and_keeps_its_hint():
    program = written(
        "k.ll",
        HEAD
        + """
define spir_kernel void @k(ptr addrspace(1) readonly %in, ptr addrspace(1) noalias %out, i32 %n) {
start:
  br label %body
body:
  %i = phi i32 [0, %start], [%next, %body]
  %word = load volatile i32, ptr addrspace(1) %in
  store i32 %word, ptr addrspace(1) %out
  %next = add i32 %i, 1
  %more = icmp ult i32 %next, %n
  br i1 %more, label %body, label %end, !dcl.nounroll !{}
end:
  ret void
}""",
    )
    assert "k(const global uchar* in, global uchar* restrict out, uint n)" in program
    assert "#pragma unroll 1\n  do {" in program
    assert "    i = i + 1u;\n  } while (i < n);\n}" in program


def nested_tests(count):
    lines = [f"define spir_kernel void @k({GLOBAL} %p) {{"]
    for i in range(count):
        lines.append(
            f"in{i}:\n%v{i} = load volatile i32, {GLOBAL} %p\n%t{i} = icmp eq i32 %v{i}, {i}\n"
            f"br i1 %t{i}, label %in{i + 1}, label %out{i + 1}\n"
            f"out{i + 1}:\nstore i32 %v{i}, {GLOBAL} %p\nbr label %out{i}"
        )
    lines.append(f"in{count}:\nbr label %out{count}\nout0:\nret void\n}}")
    return written("k.ll", HEAD + "\n".join(lines))


def test_tests_nested_beyond_the_limit_of_clang_give_text_that_it_reads():
    assert "kernel void k" in written("again.cl", nested_tests(300))


def test_twenty_thousand_blocks_give_short_shallow_text():
    program = nested_tests(10_000)
    assert program.count("\n") < 200_000
    assert "  " * 40 not in program


@pytest.mark.parametrize(
    "instruction",
    ["atomicrmw add ptr addrspace(1) %p, i32 1 seq_cst", "load volatile i128, ptr addrspace(1) %p"],
)
def test_what_opencl_cannot_say_is_refused(instruction):
    Path("k.ll").write_text(
        f"{HEAD}define spir_kernel void @k({GLOBAL} %p) {{\n%x = {instruction}\nret void\n}}"
    )
    execute([WRITER, "k.ll"]).failed(2, "OpenCL C cannot express")
