"""PTX that no compiler of today writes, and PTX that is refused."""

import re

import numpy as np
import pytest

from tests.cuda.either_compiler import SPECS
from tests.cuda.translated import PTX_HEAD, launch, translate_ptx


def kernel(body, before="", parameters=".param .u64 a, .param .u64 b"):
    return f"""{PTX_HEAD}{before}
.entry k({parameters}) {{
.reg .b32 %r<4>; .reg .b64 %d<4>; .reg .f32 %f<4>; .reg .pred %p;
{body}
}}"""


def test_ptx_of_the_first_compilers():
    text = translate_ptx((SPECS / "old.ptx").read_text()).succeeded().stdout
    pairs = np.arange(32, dtype=np.float32).reshape(16, 2)
    out = np.zeros(16, np.float32)
    launch(text, "old", [pairs, out, np.int32(14)], 2, 8)
    i, sums = np.arange(16), pairs @ [0.25, -2]
    assert (out == np.choose(i % 4, [sums, -2 * i, -sums, sums]) * (i < 14)).all()


def test_an_asynchronous_copy_and_ordered_accesses():
    body = """.shared .align 16 .b8 tile[16];
        ld.param.u64 %d0, [a];
        cp.async.cg.shared.global [tile], [%d0+16], 16;
        cp.async.commit_group;  cp.async.wait_group 0;  fence.sc.gpu;
        ld.acquire.cta.shared.u32 %r0, [tile+8];
        st.release.gpu.global.u32 [%d0], %r0;
        red.release.gpu.global.add.u32 [%d0+4], %r0;"""
    values = np.arange(8, dtype=np.int32)
    launch(translate_ptx(kernel(body, "", ".param .u64 a")).succeeded().stdout, "k", [values], 1, 1)
    assert values.tolist() == [6, 7, 2, 3, 4, 5, 6, 7]


BOTH = "ld.param.u64 %d0, [a]; ld.param.u64 %d1, [b]; add.s64 %d2, %d0, %d1; st.u8 [%d2], 1;"


@pytest.mark.parametrize(
    ("body", "pointers"),
    [
        (BOTH + "st.u8 [%d1], 2;", ["arg1"]),
        (BOTH + "cvta.to.global.u64 %d3, %d0; st.global.u8 [%d3], 2;", ["arg0"]),
        (BOTH.replace("add.s64 %d2, %d0,", "mad.lo.s64 %d2, %d0, 4,"), ["arg1"]),
        (BOTH.replace("add.s64", "sub.s64"), ["arg0"]),
        (
            BOTH.replace(
                "add.s64 %d2, %d0, %d1", "setp.lt.u32 %p, %tid.x, 3; selp.b64 %d2, %d0, %d1, %p"
            ),
            ["arg0", "arg1"],
        ),
    ],
)
def test_a_pointer_is_told_from_an_offset(body, pointers):
    text = translate_ptx(kernel(body)).succeeded().stdout
    assert re.findall(r"uchar\* (arg\d)", text[text.index("kernel void") :]) == pointers


IRREDUCIBLE = """setp.lt.u32 %p, %tid.x, 3;  @%p bra B;
A: vote.ballot.b32 %r0, %p; //!
ld.param.u64 %d0, [a];  st.u32 [%d0], %r0;
B: ld.param.u64 %d1, [b];  atom.add.u32 %r1, [%d1], 1;  setp.lt.u32 %p, %r1, 9;  @%p bra A;"""
VPRINTF = ".extern .func (.param .b32 r) vprintf(.param .b64 a, .param .b64 b);"
DOUBLING = ".func f0() { membar.gl; }" + "".join(
    f".func f{n + 1}() {{ call f{n}; call f{n}; }}" for n in range(40)
)
DEEP = ".func f0() { ret; }" + "".join(f".func f{n + 1}() {{ call f{n}; }}" for n in range(300))

# The error is on the line that ends in //!
REFUSED = {
    "'tex.1d.v4.f32.s32': textures": kernel(
        "tex.1d.v4.f32.s32 {%f0, %f1, %f2, %f3}, [t, {%r0}]; //!", ".global .texref t;"
    ),
    "'t' is a '.texref'": kernel("mov.u64 %d0, t; //!", ".global .texref t;"),
    "'wmma.load.a.sync': tensor": kernel("wmma.load.a.sync {%r0, %r1}, [%d0]; //!"),
    "a bulk copy needs the CUDA back end": kernel("cp.async.bulk.commit_group; //!"),
    "use a tensor map": kernel("cp.async.bulk.tensor.1d.global.shared [%d0, {%r0}], [%r1]; //!"),
    "it names a kernel, and dynamic parallelism": kernel("mov.u64 %d0, k; //!"),
    "'elect.sync': it needs the CUDA back end": kernel("elect.sync %r0|%p, -1; //!"),
    "'bar.arrive': a barrier for only some": kernel("bar.arrive 1, 64; //!"),
    "'bar.sync': a barrier for only some": kernel("bar.sync 1, 64; //!"),
    "'vote.ballot.b32': it depends on which lanes": kernel(IRREDUCIBLE),
    "clusters of blocks": kernel("barrier.cluster.arrive; //!"),
    "no stack to allocate from": kernel("alloca.u64 %d0, 16; //!"),
    "'%clock64' depends on when": kernel("mov.u64 %d0, %clock64; //!"),
    "synchronising a whole grid": kernel("mov.u32 %r0, %envreg2; //!"),
    "'frob.u32': dcl does not know": kernel("frob.u32 %r0; //!"),
    "'.odd' is not supported here": kernel("cvt.rn.odd.f16.f32 %r0, %f0; //!"),
    "it lacks a type, or has one": kernel("cvt.rn.f32 %r0, %f0; //!"),
    "this conversion needs the CUDA back end": kernel("cvt.rna.tf32.f32 %r0, %f0; //!"),
    "this form of it is not supported": kernel("mul.u32 %r0, %r1, %r2; //!"),
    "too few operands": kernel("add.u32 %r0, %r1; //!"),
    "too many operands": kernel("add.u32 %r0, %r1, 2, 3; //!"),
    "'%r4' is not declared": kernel("add.u32 %r0, %r4, 1; //!"),
    "'%r1' does not fit": kernel("add.u64 %d0, %r1, 1; //!"),
    "'%r0' does not fit": kernel("add.u64 %r0, %d1, 1; //!"),
    "must go to a register": kernel("add.u32 3, %r1, 1; //!"),
    "not of the instruction's type": kernel("add.f32 %f0, %f1, 1; //!"),
    "must have 2 lanes": kernel("ld.v2.u32 {%r0}, [%d0]; //!"),
    "'%r0.x' is not one lane": kernel("mov.u32 %r0.x, 1; //!"),
    "registers of type '.b128'": kernel(".reg .b128 q; mov.b64 q, 1; //!"),
    "an address must be a register or a variable": kernel("ld.global.u32 %r0, [64]; //!"),
    "only 64-bit addresses": kernel("ld.global.u32 %r0, [%r1]; //!"),
    "no label 'away'": kernel("bra away; //!"),
    "no function 'g'": kernel("call g; //!"),
    "does not match the declaration": kernel("call f, (1); //!", ".func f() { ret; }"),
    "'f' may recurse": kernel("call f;", ".func f() { call f; } //!"),
    "does not define 'free'": kernel("call free, (%d0); //!", ".extern .func free(.param .b64 p);"),
    "nothing like '%s'": kernel(
        "mov.u64 %d0, $s; call (%r0), vprintf, (%d0, 0); //!",
        ".global .b8 $s[3] = {37, 115};" + VPRINTF,
    ),
    "its format is not a literal": kernel(
        "ld.param.u64 %d0, [a]; call (%r0), vprintf, (%d0, 0); //!",
        VPRINTF,
    ),
    "it writes to constant memory": kernel("st.u32 [c], 1; //!", ".const .u32 c = 3;"),
    "holds the address of 'v'": kernel(
        "ld.u64 %d0, [p];", ".global .u32 v; .global .u64 p = generic(v); //!"
    ),
    "either could be the pointer": kernel(BOTH, "", ".param .u64 a, .param .u64 b //!\n"),
    "read at offsets that vary": kernel(
        "mov.u64 %d0, s; mad.wide.u32 %d0, %tid.x, 4, %d0; ld.param.u32 %r0, [%d0];"
        "ld.param.u64 %d1, [a]; st.u32 [%d1], %r0;",
        "",
        ".param .u64 a, .param .align 4 .b8 s[64] //!\n",
    ),
    "a kernel's parameter cannot be this '.texref'": kernel("ret;", "", ".param .texref t //!\n"),
    "over the limit of 64.0 KiB; give it a buffer": kernel(
        "ld.u8 %r0, [big];", ".const .b8 big[70000] = {1}; //!"
    ),
    "shared variables are over the limit": kernel(
        "ld.u8 %r0, [big];", ".shared .b8 big[9999999]; //!"
    ),
    "over the limit of 500000 instructions": kernel("call f40;", DOUBLING + " //!"),
    "calls are nested more than 200 deep": kernel("call f300;", DEEP + " //!"),
    "braces are nested more than 200 deep": kernel("{" * 5000 + " //!"),
    "this constant is nested more than 200 deep": kernel("mov.u32 %r0, " + "(" * 5000 + " //!"),
    "larger than the limit of 1 TiB": kernel("", ".global .b8 v[4000000][4000000]; //!"),
    "larger than the limit of 64 MiB": kernel("", ".global .b8 v[2][99999999] = {{1}, {2}}; //!"),
    "more initial values than elements": kernel("", ".global .b8 v[1] = {1, 2}; //!"),
    "an alignment must be a power of two": kernel("", ".global .align 3 .b8 v; //!"),
    "'v' is defined twice": kernel("", ".global .b8 v; .global .b8 v; //!"),
    "this is no number": kernel("mov.u32 %r0, 99999999999999999999; //!"),
    "expected ',' or ';', not 'ret'": kernel("mov.u32 %r0, 1 ret; //!"),
    "this comment is never closed": kernel("/* //!"),
    "this string is never closed": kernel('.pragma "nounroll; //!'),
    "the C preprocessor": kernel("#define N 3 //!"),
    "the byte 0xC3 has no meaning": kernel("é //!"),
    "'.version', with which PTX begins": "__global__ void k() {} //!",
    "only '.address_size 64'": ".version 3.0 .target sm_20 .address_size 32 //!",
    "'map_f64_to_f32' is not supported": ".version 1.4 .target sm_10, map_f64_to_f32 //!",
}


@pytest.mark.parametrize("words", REFUSED)
def test_what_is_refused_is_named_at_its_line(words):
    text = REFUSED[words]
    line = text[: text.index("//!")].count("\n") + 1
    translate_ptx(text).failed(2, f"k.ptx:{line}:", words)
