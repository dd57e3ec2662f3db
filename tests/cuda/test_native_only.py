"""Kernels that have no translation: what is inferred of them, and what other devices say."""

import json
from pathlib import Path

import pytest

from harness import build, dcl, run
from modes import COMPACT, COPIED, CPU
from tests.cuda.either_compiler import CLANG, NVCC, SPECS, check, needs_nvcc
from tests.cuda.native_jobs import assert_breaches_stop, native_only_job, rewritten_job
from tests.cuda.rewritten import EVERY_FORM, assemble, rewritten
from tests.cuda.translated import PTX_HEAD

TIMED = """__global__ void timed(const int* in, long long* out) {
  long long now;
  asm volatile("mov.u64 %0, %%clock64;" : "=l"(now));
  out[blockIdx.x] = now + EXTRA;
}"""
TIMED_SPEC = """source "k.cu" buffer int a[64] buffer long b[64]
run { timed(a, b) groups (64) local (1) store b }"""


def inferred(body, element="int"):
    """The clauses for 8 blocks, in each of which %d0 is the block's row of 4,096 bytes."""
    Path("k.ptx").write_text(f"""{PTX_HEAD}.entry k(.param .u64 a) {{
        .reg .b32 %r<9>; .reg .b64 %d<3>; .reg .f64 %f<2>; .reg .pred %p;
        .shared .align 16 .b8 s[4096];
        ld.param.u64 %d0, [a];  mov.u32 %r0, %ctaid.x;  mad.wide.u32 %d0, %r0, 4096, %d0;
        {body} }}""")
    row = 4096 // {"char": 1, "half": 2, "int": 4}[element]
    spec = f'source "k.ptx" buffer {element} a[8, {row}] run {{ k(a) groups (8) local (32) }}'
    Path("job.dcl").write_text(spec)
    text = dcl("infer", "job.dcl").succeeded().stdout
    return " ".join(text[text.index("{") + 1 : text.rindex("}")].split())


WORDS = "{%r1, %r2, %r3, %r4}"
EIGHT = "{%r1, %r2, %r3, %r4, %r5, %r6, %r7, %r8}"
LOAD, STORE = "wmma.load.{}.sync.aligned.{}", "wmma.store.d.sync.aligned.{}"


@pytest.mark.parametrize(
    ("body", "element", "clause"),
    [
        (LOAD.format("a", f"row.m16n16k16.f16 {EIGHT}, [%d0];"), "half", "0..<256"),
        (LOAD.format("a", f"col.m32n8k16.global.s8 {WORDS}, [%d0+64];"), "char", "64..<576"),
        (LOAD.format("b", f"row.m8n32k16.u8 {WORDS}, [%d0];"), "char", "0..<512"),
        (LOAD.format("a", "row.m8n8k32.s4 {%r1}, [%d0], 32;"), "char", "0..<128"),
        (LOAD.format("b", "col.m8n8k128.b1 {%r1}, [%d0], 128;"), "char", "0..<128"),
        (LOAD.format("a", f"row.m16n16k8.tf32 {WORDS}, [%d0];"), "int", "0..<128"),
        (STORE.format("col.m8n8k4.f64 [%d0], {%f0, %f1}, 8;"), "int", "0..<128"),
        ("cp.async.bulk.global.shared::cta.bulk_group [%d0+16], [s], 48;", "int", "4..<16"),
    ],
)
def test_an_instruction_touches_its_whole_matrix_and_no_more(body, element, clause):
    word = "reads" if "load" in body else "writes"
    assert inferred(body, element).removeprefix("over") == f"{word} arg0[g, {clause}]"


@pytest.mark.parametrize(
    "use",
    [
        "mbarrier.init.shared.b64 [s], %r1;",
        "mbarrier.inval.shared.b64 [%r1];",
        "bar.arrive 1, %r1;",
        "stmatrix.sync.aligned.m8n8.x1.shared.b16 [s], {%r1};",
    ],
)
def test_a_load_that_only_such_an_instruction_needs_is_named(use):
    assert inferred("ld.global.u32 %r1, [%d0+8];" + use) == "reads arg0[g, 2]"


def test_two_readings_of_the_clock_are_not_taken_to_be_equal():
    body = """mov.u32 %r1, %clock;  mov.u32 %r2, %clock;  sub.u32 %r1, %r2, %r1;
        and.b32 %r1, %r1, 15;  mad.wide.u32 %d0, %r1, 4, %d0;  st.global.u32 [%d0], %r0;"""
    assert inferred(body).startswith("writes arg0[g, 0..<16]")


@needs_nvcc
@pytest.mark.slow
def test_every_kernel_is_cut_and_its_ptx_assembles(tmp_path):
    job = native_only_job()
    options = ["-n", 3, "--json", "--strict", "--fixed-plan"]
    plan = json.loads(dcl("plan", job.write(tmp_path), *options).succeeded().stdout)
    assert [len(site["cut_dimensions"]) for site in plan["per_launch"]] == [1] * len(job.launches)
    assert "reads guarded in; writes guarded out" in dcl("check", "job.dcl").succeeded().stdout

    names = [launch.partition("(")[0] for launch in job.launches]
    compiler = {"DCL_NVCC": NVCC}
    kernels = rewritten(SPECS / job.source, names, compiler, "-arch=sm_90a", (), EVERY_FORM)
    for name in names:
        assert kernels[name]["untranslated"], name
        for text in (kernels[name]["whole"], *kernels[name]["forms"]):
            assemble(text, "sm_90a")


def test_clauses_that_its_ptx_cannot_guard_give_way_to_inferred_ones():
    source = """__device__ __noinline__ int at(const int* in, int i) { return in[i]; }
        __global__ void k(const int* in, const int* by, int* out) {
          const int i = blockIdx.x;
          int now;
          asm volatile("mov.u32 %0, %%clock;" : "=r"(now));
          out[i] = READ + now;
        }"""
    spec = """source "k.cu" buffer int a[64], b[64], c[64]
        kernel k per group (i) { reads in[i-1..i+1], by[i]  writes out[i] }
        run { k(a, b, c) groups (64) local (1) }"""
    for read, standing in (("in[i + by[i]]", "reads guarded"), ("at(in, i + by[i])", "unguardable")):
        assert f"{standing} in" in check(spec, source.replace("READ", read)).succeeded().stdout


def test_a_device_that_runs_no_ptx_names_the_instruction():
    check(TIMED_SPEC, TIMED.replace("EXTRA", "in[0]")).succeeded()
    dcl("build", "job.dcl", "-o", "job", env=CLANG).succeeded()
    outcome = run(Path("job").resolve(), 2, *CPU)
    outcome.failed(2, "'timed' uses '%clock64' at k.cu:3, which needs the CUDA back end")
    dcl("verify", "job.dcl", env=CLANG).failed(2, "cannot verify 'timed'", "'%clock64' at k.cu:3")
    dcl("translate", "k.cu", env=CLANG).failed(2, "k.cu:3:", "needs the CUDA back end")


def test_a_kernel_that_can_run_in_neither_form_is_an_error():
    outcome = check(TIMED_SPEC, TIMED.replace("EXTRA", "sinf(in[0])"))
    outcome.failed(2, "k.cu:3:", "'%clock64' has no translation", "'__nv_sinf', which only nvcc")


@pytest.mark.slow
def test_the_job_of_the_gpus_tests_has_the_same_results_translated(tmp_path):
    job = rewritten_job(200 << 10)
    program = build(job.write(tmp_path))
    report = job.run(program, 3, *CPU, env=COPIED | COMPACT).succeeded().report
    job.assert_results()
    assert report["uncut"] == []
    assert_breaches_stop(job, program, "moved", *CPU)
