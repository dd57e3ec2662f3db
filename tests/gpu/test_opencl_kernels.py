"""What OpenCL C offers a kernel has the same bits on the CUDA back end as on the OpenCL one."""

from dataclasses import dataclass

import numpy as np
import pytest

from harness import build_text, read_datasets, write_datasets
from tests.gpu.on_gpu import OPENCL, SINGLE, WORKERS, Way, assert_output_has, ways

N = 4096
REALS = np.random.default_rng(3).uniform(0.01, 9, N).astype(np.float32)
# Subnormals show whether a build flushes them to zero.
REALS[::64] = 1e-40
ITEMS = np.arange(N)
PRIMES = np.array([2, 3, 5, 7, 11], np.float32)
BUFFERS = "global const float* a, global float* out"
ITEM = "const int i = get_global_id(0);"


@dataclass(frozen=True)
class Feature:
    source: str
    launches: str = "k(a, out) over (n) local (64)"
    # The first elements of `out`, where NumPy can say what they are exactly.
    known: object = ()
    options: str = ""
    size: int = N


MATHS = f"""kernel void k({BUFFERS}) {{
  {ITEM} const float x = a[i];
  out[i] = i % 64 == 0 ? x * 3 : exp(x) / (x + 3) + pow(x, 1.7f) * sin(x) + sqrt(x) * log(x)
    + native_cos(x) + rsqrt(x) + (float)(tan((double)x) / 7.1) + x * 0.1 + x * x;
}}"""
OPTIONS = ["-cl-fast-relaxed-math", "-cl-opt-disable", "-cl-mad-enable", "-cl-denorms-are-zero"]
OPTIONS += ["-cl-single-precision-constant", "-cl-fp32-correctly-rounded-divide-sqrt"]

FEATURES = {
    "maths": Feature(MATHS),
    **{option[4:]: Feature(MATHS, options=option) for option in OPTIONS},
    "printf": Feature(
        f"""kernel void k({BUFFERS}) {{
          {ITEM} out[i] = i;
          if (i % 1000 == 1) printf("item %d: %.3f %s %#lx\\n", i, a[i], "word", (long)i << 33);
        }}""",
        known=ITEMS,
    ),
    # The assembler fuses such a product only if it optimises.
    "opt-disable-products": Feature(
        f"""kernel void k({BUFFERS}) {{
          {ITEM} float x, square;
          out[i] = (square = (x = a[i], x * x), square - x);
        }}""",
        options="-cl-opt-disable",
    ),
    "constant-arguments": Feature(
        """float pick(constant float* from, int at) { return from[at]; }
        kernel void k(constant float* a, constant float4* fours, global float* out) {
          const int i = get_global_id(0);
          out[i] = pick(a, i * 7 % 4096) + fours[i % 16].z;
        }""",
        "k(a, a, out) over (n)",
        REALS[ITEMS * 7 % N] + REALS[ITEMS % 16 * 4 + 2],
    ),
    "local-arguments": Feature(
        f"""kernel void k({BUFFERS}, local char* bytes, local float4* fours, local double* reals) {{
          {ITEM} const int t = get_local_id(0);
          local int own[64];
          own[t] = i; fours[t] = (float4)(2 * i); reals[t] = 4 * i;
          if (t < 3) bytes[t] = t;
          barrier(CLK_LOCAL_MEM_FENCE);
          out[i] = own[63 - t] + fours[t ^ 1].w + reals[t ^ 2] + bytes[t % 3];
        }}""",
        "k(a, out, local(3), local(64), local(64)) over (n) local (64)",
        (ITEMS ^ 63) + 2 * (ITEMS ^ 1) + 4 * (ITEMS ^ 2) + ITEMS % 64 % 3,
    ),
    "program-constants": Feature(
        """constant float table[5] = {2, 3, 5, 7, 11};
        constant int scale = 3;
        float pick(constant float* from, int at) { return from[at]; }
        kernel void k(constant float* a, global float* out) {
          const int i = get_global_id(0);
          constant float* either = i % 2 ? table : a;
          out[i] = pick(table, i % 5) * scale + pick(either, i % 3);
        }""",
        known=PRIMES[ITEMS % 5] * 3 + np.where(ITEMS % 2, PRIMES[ITEMS % 3], REALS[ITEMS % 3]),
    ),
    "struct-arguments": Feature(
        f"""typedef struct {{ char tag; double scale; short steps[3]; float4 shift; }} rule;
        kernel void k({BUFFERS}, char small, rule r, int3 three, long large) {{
          {ITEM}
          out[i] = small + r.tag + r.scale * i + r.steps[i % 3] + r.shift.w + three.z + large % 9;
        }}""",
        "k(a, out, -2, {1, 2, {3, 4, 5}, {6, 7, 8, 9}}, {10, 11, 12}, 1 << 40) over (n)",
        20 + 2 * ITEMS + 3 + ITEMS % 3 + 2**40 % 9,
    ),
    "work-item-functions": Feature(
        f"""__attribute__((noinline)) int where(int d) {{
          return get_group_id(d) + 3 * get_num_groups(d) + 5 * get_global_offset(d)
            + 7 * get_global_size(d) + 11 * get_local_size(d) + 13 * get_global_id(d);
        }}
        kernel void k({BUFFERS}) {{
          const int x = get_global_id(0) - 5, y = get_global_id(1) - 6, z = get_global_id(2) - 7;
          out[(z * 16 + y) * 16 + x] = get_work_dim() + where(0) + 2 * where(1) + 3 * where(2);
        }}""",
        "k(a, out) over (16, 16, 16) local (4, 4, 4) offset (5, 6, 7)",
        3
        + sum(
            (d + 1) * (at // 4 + 3 * 4 + 5 * (5 + d) + 7 * 16 + 11 * 4 + 13 * (at + 5 + d))
            for d, at in enumerate([ITEMS % 16, ITEMS // 16 % 16, ITEMS // 256])
        ),
    ),
    "unused-dimensions": Feature(
        f"""kernel void k({BUFFERS}) {{
          {ITEM} const int d = 1 + i % 2;
          out[i] = get_work_dim() + 10 * get_num_groups(d) + 100 * get_global_size(d)
            + get_global_id(d) + get_group_id(d) + get_global_offset(d) + 1000 * get_num_groups(0);
        }}""",
        known=np.full(N, 64111),
    ),
    **{
        f"many-groups-along-{'xyz'[d]}": Feature(
            f"""kernel void k({BUFFERS}) {{
              out[get_global_id({d}) * 2 + get_global_id(0)] =
                get_group_id({d}) + get_num_groups({d});
            }}""",
            f"k(a, out) over (2, {'1, ' * (d - 1)}300007) local (2{', 1' * d})",
            np.arange(600014) // 2 + 300007,
            size=600014,
        )
        for d in (1, 2)
    },
    "halves": Feature(
        f"""kernel void narrow(global const float* a, global half* h) {{
          {ITEM} vstore_half_rte(a[i], i, h);
        }}
        kernel void widen(global const half* h, global float* out) {{
          {ITEM} vstore4(vload_half4(i, h), i, out);
        }}""",
        "narrow(a, h) over (n)  widen(h, out) over (n / 4)",
        REALS.astype(np.float16),
    ),
}
PRINTED = [f"item {i}: {REALS[i]:.3f} word {i << 33:#x}" for i in range(1, N, 1000)]


@ways(SINGLE, WORKERS)
@pytest.mark.parametrize("name", FEATURES)
def test_a_kernel_has_the_bits_of_the_opencl_back_end(once, name, way):
    feature = FEATURES[name]
    spec = f"""source "job.cl" options "{feature.options}"
        let n = {N}
        buffer float a[n], out[{feature.size}]
        buffer half h[n]
        run {{ load a  {feature.launches}  store out }}"""

    def run_by(how):
        given = write_datasets("in.h5", a=REALS)
        printed = how.run(build_text(spec, feature.source), "--input", given).stdout
        assert sorted(printed.splitlines()) == (sorted(PRINTED) if name == "printf" else [])

    expected = read_datasets(once(name, lambda: run_by(OPENCL)) / "job.h5")
    known = np.asarray(feature.known, np.float32)
    np.testing.assert_array_equal(expected["out"][: len(known)], known)
    assert np.isfinite(expected["out"]).all() and expected["out"].any()

    run_by(way)

    assert_output_has(expected)


def test_a_kernel_that_prints_a_vector_runs_under_opencl():
    program = build_text(
        'source "job.cl"  buffer int a[1]  run { k(a) over (1)  store a }',
        'kernel void k(global int* a) { printf("%v2hld\\n", (int2)(a[0] + 7, 2)); }',
    )

    outcome = Way(backend="auto").attempt(program).succeeded()

    assert (outcome.stdout, outcome.report["backend"]) == ("7,2\n", "opencl")
    assert "through OpenCL, since job.cl prints a vector" in outcome.stderr
