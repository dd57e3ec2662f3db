"""The functions of dcl's CUDA headers against Python's. With nvcc, the same values must hold."""

import math
from fractions import Fraction
from pathlib import Path

import numpy as np

from harness import dcl, read_datasets, write_datasets
from tests.cuda.either_compiler import CLANG, with_each_compiler

X, Y = 0.625, -2.75
A, B = 0x12345678, -0x0FEDCBA9
UB = B % 2**32


def evaluate(expressions, compiler, threads=1, before=""):
    """Each expression's value in each thread, as a double."""
    lines = "\n".join(f"  *out++ = {text};" for text in expressions)
    Path("k.cu").write_text(f"""
        #include <cmath>
        #include <cooperative_groups.h>
        #include <cuda_fp16.h>
        __global__ void k(const double* in, double* out) {{
          const double x = in[0], y = in[1];
          const float f = x, g = y;
          const int a = in[2], b = in[3], t = threadIdx.x;
          out += t * {len(expressions)};
          {before}
          {lines}
        }}""")
    Path("job.dcl").write_text(f"""
        source "k.cu"
        buffer double in[4], out[{threads}, {len(expressions)}]
        run {{ load in  k(in, out) groups (1) local ({threads})  store out }}""")
    write_datasets("input.h5", **{"in": np.array([X, Y, A, B])})
    dcl("run", "job.dcl", "--input", "input.h5", env=compiler).succeeded()
    return dict(zip(expressions, read_datasets("job.h5")["out"].T, strict=True))


def test_the_maths_library():
    unary = "sqrt sin cos tan exp exp2 expm1 log log2 log10 log1p acos asin atan asinh atanh cbrt"
    unary += " sinh cosh tanh erf erfc lgamma floor ceil trunc fabs"
    calls = {(name, "{0}"): getattr(math, name)(X) for name in unary.split()}
    for name in ("atan2", "fmod", "hypot", "remainder", "copysign", "pow"):
        calls[name, "{0}, {1}"] = getattr(math, name)(X, Y)
    calls |= {
        ("acosh", "-{1}"): math.acosh(-Y),
        ("exp10", "{0}"): 10**X,
        ("tgamma", "{0}"): math.gamma(X),
        ("sinpi", "{0}"): math.sin(math.pi * X),
        ("cospi", "{0}"): math.cos(math.pi * X),
        ("rsqrt", "{0}"): X**-0.5,
        ("rcbrt", "{0}"): X ** (-1 / 3),
        ("normcdf", "{0}"): (1 + math.erf(X / math.sqrt(2))) / 2,
        ("round", "4 * {0}"): 3,
        ("rint", "4 * {0}"): 2,
        ("lround", "{1}"): -3,
        ("logb", "{1}"): 1,
        ("fdim", "{0}, {1}"): X - Y,
        ("fmin", "{0}, {1}"): Y,
        ("fmax", "{0}, {1}"): X,
        ("ldexp", "{0}, 3"): 8 * X,
        ("fma", "{0}, {1}, {0}"): X * Y + X,
        ("norm3d", "{0}, {1}, {0}"): math.hypot(X, Y, X),
    }
    doubles = {f"{name}({text.format('x', 'y')})": v for (name, text), v in calls.items()}
    doubles |= {"frexp(y, &n)": Y / 4, "n": 2, "modf(y, &d)": -0.75, "d": -2, "std::exp(1)": math.e}
    floats = {f"{name}f({text.format('f', 'g')})": v for (name, text), v in calls.items()}
    for name in ("sin", "cos", "tan", "exp", "log", "log2", "log10", "exp10"):
        floats[f"__{name}f(f)"] = calls[name, "{0}"]
    floats |= {
        "__powf(f, g)": X**Y,
        "std::pow(g, 3)": Y**3,
        "std::abs(g)": -Y,
        "std::log(f)": math.log(X),
    }

    found = evaluate([*doubles, *floats], CLANG, before="int n; double d;")

    for wanted, tolerance in ((doubles, 1e-14), (floats, 4e-6)):
        for text, value in wanted.items():
            assert math.isclose(found[text][0], value, rel_tol=tolerance), text


def rounded(exact, kind):
    """The nearest value of that kind, and those towards zero, up and down."""
    near = kind(exact)
    down = near if Fraction(float(near)) <= exact else np.nextafter(near, kind(-np.inf))
    up = near if Fraction(float(near)) >= exact else np.nextafter(near, kind(np.inf))
    return {"rn": near, "rz": down if exact > 0 else up, "ru": up, "rd": down}


@with_each_compiler
def test_intrinsics(compiler):
    x, y = Fraction(X), Fraction(Y)
    wanted = {
        "__popc(b)": UB.bit_count(),
        "__clz(a)": 3,
        "__clzll(a)": 35,
        "__ffs(a)": 4,
        "__brev(a)": int(f"{A:032b}"[::-1], 2),
        "__mulhi(a, b)": A * B >> 32,
        "__umulhi(a, b)": A * UB >> 32,
        "__mul24(a, 3)": 0x345678 * 3,
        "__sad(a, b, 1)": A - B + 1,
        "__hadd(a, b)": (A + B) >> 1,
        "__rhadd(a, b)": (A + B + 1) >> 1,
        "__byte_perm(a, b, 0x0123)": 0x78563412,
        "__funnelshift_l(a, b, 4)": (UB << 4 | A >> 28) % 2**32,
        "__funnelshift_rc(a, b, 40)": UB,
        "min(a, b)": B,
        "max(a, (unsigned)b)": UB,
        "abs(b)": -B,
        "__saturatef(g)": 0,
        "__float_as_uint(g)": 0xC0300000,
        "__hiloint2double(__double2hiint(y), 0)": Y,
        "isnan(f / 0 * 0) + 2 * isinf(x / 0) + 4 * signbit(g)": 7,
        "__ldg(in + 1)": Y,
        "make_float3(f, g, 1).y": Y,
        "sizeof(float3) * 100 + alignof(double2) + alignof(uchar4)": 1220,
        "__half2float(__float2half(f) / __float2half(g))": float(np.float16(X / Y)),
    }
    for mode, whole in {"rn": -3, "rz": -2, "ru": -2, "rd": -3}.items():
        wanted |= {
            f"__float2int_{mode}(g)": whole,
            f"__double2ll_{mode}(y)": whole,
            f"__int2float_{mode}(b)": rounded(Fraction(B), np.float32)[mode],
            f"__fdiv_{mode}(f, g)": rounded(x / y, np.float32)[mode],
            f"__fadd_{mode}(g, 0x1p-30f)": rounded(y + Fraction(1, 2**30), np.float32)[mode],
            f"__ddiv_{mode}(x, y)": rounded(x / y, np.float64)[mode],
        }

    found = evaluate(list(wanted), compiler)

    assert {text: values[0] for text, values in found.items()} == wanted


@with_each_compiler
def test_what_threads_do_together(compiler):
    t = np.arange(64)
    wanted = {
        "__shfl_sync(~0u, t, 3, 16)": t // 16 * 16 + 3,
        "__shfl_up_sync(~0u, t * x, 1)": np.where(t % 32 == 0, t, t - 1) * X,
        "__shfl_down_sync(~0u, t * f, 2, 8)": np.where(t % 8 < 6, t + 2, t) * X,
        "__shfl_xor_sync(~0u, -(long long)t << 32, 1)": -(t ^ 1) << 32,
        "__ballot_sync(~0u, t % 32 < 3)": 7,
        "__any_sync(~0u, t == 40) + 2 * __all_sync(~0u, t < 33)": np.where(t < 32, 2, 1),
        "__syncthreads_count(t < 5)": 5,
        "tile.shfl(t, 1) + 100 * tile.thread_rank()": t // 8 * 8 + 1 + 100 * (t % 8),
        "whole[0]": 64 * 63 // 2 - 64,
        "whole[1]": -63,
        "unsigned_[0]": 64 % 10,
        "unsigned_[1]": 2**32 - 1,
        "real": 32,
    }
    before = """
        namespace cg = cooperative_groups;
        auto tile = cg::tiled_partition<8>(cg::this_thread_block());
        __shared__ int whole[2];
        __shared__ unsigned unsigned_[2];
        __shared__ double real;
        if (t == 0) real = whole[0] = whole[1] = unsigned_[0] = unsigned_[1] = 0;
        __syncthreads();
        atomicAdd(&whole[0], t), atomicSub(&whole[0], 1), atomicMin(&whole[1], -t);
        atomicInc(&unsigned_[0], 9), atomicMax(&unsigned_[1], -t), atomicAdd(&real, 0.5);
        __syncthreads();"""

    found = evaluate(list(wanted), compiler, threads=64, before=before)

    for text, values in wanted.items():
        np.testing.assert_array_equal(found[text], values, err_msg=text)
