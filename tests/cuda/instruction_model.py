"""What PTX's instructions compute from the bits of their operands, by its specification."""

import math
import operator
from collections.abc import Callable
from dataclasses import dataclass
from itertools import product as combinations
from typing import Any

from tests.cuda.exact_reals import FORMATS, NAN, fused, product, quotient, root

INTEGERS = [kind + width for width in ("16", "32", "64") for kind in "us"]
WORDS = INTEGERS[2:]


@dataclass(frozen=True)
class Case:
    """`text` is an opcode, or statements in which {0} is the result and {1}... are the inputs."""

    text: str
    result: str
    inputs: tuple[str, ...]
    # Gives None where PTX leaves the result open.
    model: Callable[..., Any]
    # For an approximation, the error that PTX allows in a result x.
    error: Callable[[float], float] | None = None


def width(kind):
    return 32 if kind.endswith("x2") or kind == "count" else int(kind.lstrip("bfus"))


def number(kind, bits):
    if kind in FORMATS:
        return FORMATS[kind].value(bits)
    return bits - (bits >> (width(kind) - 1) << width(kind)) if kind[0] == "s" else bits


def clamp(kind, value):
    least = -(1 << (width(kind) - 1)) if kind[0] == "s" else 0
    return min(max(value, least), least + (1 << width(kind)) - 1)


def on_numbers(text, result, inputs, function):
    return Case(text, result, tuple(inputs), lambda *bits: function(*map(number, inputs, bits)))


def toward_zero(a, b):
    return abs(a) // abs(b) * (1 if (a < 0) == (b < 0) else -1)


def integer_cases(kind):
    bits, two, three = width(kind), [kind] * 2, [kind] * 3
    operations = {
        "add": operator.add,
        "sub": operator.sub,
        "mul.lo": operator.mul,
        "mul.hi": lambda a, b: a * b >> bits,
        "div": lambda a, b: toward_zero(a, b) if b else None,
        "rem": lambda a, b: a - b * toward_zero(a, b) if b else None,
        "min": min,
        "max": max,
    }
    for name, function in operations.items():
        yield on_numbers(f"{name}.{kind}", kind, two, function)
    yield on_numbers(f"div.{kind} {{0}}, {{1}}, 7;", kind, [kind], lambda a: toward_zero(a, 7))
    yield on_numbers(f"mad.lo.{kind}", kind, three, lambda a, b, c: a * b + c)
    yield on_numbers(f"mad.hi.{kind}", kind, three, lambda a, b, c: (a * b >> bits) + c)
    yield on_numbers(f"sad.{kind}", kind, three, lambda a, b, c: abs(a - b) + c)
    yield on_numbers(f"shr.{kind}", kind, [kind, "count"], lambda a, n: a >> min(n, bits))
    yield on_numbers(f"shr.{kind} {{0}}, {{1}}, 5;", kind, [kind], lambda a: a >> 5)
    if bits < 64:
        wide = f"{kind[0]}{2 * bits}"
        yield on_numbers(f"mul.wide.{kind}", wide, two, operator.mul)
        yield on_numbers(f"mad.wide.{kind}", wide, [*two, wide], lambda a, b, c: a * b + c)
    if kind[0] == "s":
        yield on_numbers(f"abs.{kind}", kind, [kind], abs)
        yield on_numbers(f"neg.{kind}", kind, [kind], operator.neg)
    for test in ("eq", "ne", "lt", "le", "gt", "ge"):
        holds = getattr(operator, test)
        yield on_numbers(f"set.{test}.u32.{kind}", "u32", two, lambda a, b, f=holds: -f(a, b))


def carry_cases(kind):
    """Each gives the upper word of a sum of two words."""
    bits = width(kind)
    chains = {
        "add.cc.T t, {1}, {2}; addc.T {0}, {3}, {4};": lambda a, b, c, d: c + d + (a + b >> bits),
        "sub.cc.T t, {1}, {2}; subc.T {0}, {3}, {4};": lambda a, b, c, d: c - d - (a < b),
        "add.cc.T t, {1}, {2}; addc.cc.T t, {3}, {4}; addc.T {0}, 0, 0;": lambda a, b, c, d: (
            c + d + (a + b >> bits) >> bits
        ),
        "sub.cc.T t, {1}, {2}; subc.cc.T t, {3}, {4}; subc.T {0}, 0, 0;": lambda a, b, c, d: (
            c - d - (a < b) >> bits
        ),
        "mad.lo.cc.T t, {1}, {2}, {3}; madc.hi.T {0}, {1}, {2}, {4};": lambda a, b, c, d: (
            (a * b + c >> bits) + d
        ),
    }
    for text, function in chains.items():
        yield Case(f".reg .T t; {text}".replace(".T", f".{kind}"), kind, (kind,) * 4, function)


def field(kind, a, first, size):
    first, size = first & 255, size & 255
    taken = a >> first & (1 << size) - 1
    return taken - (taken >> (size - 1) << size) if kind[0] == "s" and size else taken


def inserted(a, b, first, size):
    mask = (1 << (size & 255)) - 1 << (first & 255)
    return b & ~mask | a << (first & 255) & mask


def permuted(a, b, selectors):
    result = 0
    for i, selector in enumerate(selectors):
        byte = (b << 32 | a) >> 8 * (selector & 7) & 255
        result |= (255 * (byte >> 7) if selector & 8 else byte) << 8 * i
    return result


def nth_bit(mask, base, n):
    places = [base] if n == 0 else range(base, 32) if n > 0 else range(base, -1, -1)
    return ([place for place in places if mask >> place & 1] + [-1] * 4)[max(abs(n) - 1, 0)]


def bit_cases(kind):
    bits = width(kind)
    highest = lambda a: (~a if a < 0 else a).bit_length() - 1  # noqa: E731
    yield on_numbers(f"bfind.{kind}", "u32", [kind], highest)
    yield on_numbers(
        f"bfind.shiftamt.{kind}",
        "u32",
        [kind],
        lambda a: -1 if a in (0, -1) else bits - 1 - highest(a),
    )
    # Compilers give no position or size beyond a byte.
    yield on_numbers(
        f"bfe.{kind}",
        kind,
        [kind, "count", "count"],
        lambda a, first, size: field(kind, a, first, size) if max(first, size) < 256 else None,
    )
    if kind[0] == "s":
        return
    raw, two = f"b{bits}", (kind, kind)
    for name, function in {"and": operator.and_, "or": operator.or_, "xor": operator.xor}.items():
        yield Case(f"{name}.{raw}", kind, two, function)
    yield Case(f"not.{raw}", kind, (kind,), operator.invert)
    yield Case(f"cnot.{raw}", kind, (kind,), lambda a: a == 0)
    yield Case(f"shl.{raw}", kind, (kind, "count"), lambda a, n: a << min(n, bits))
    yield Case(f"popc.{raw}", "u32", (kind,), int.bit_count)
    yield Case(f"clz.{raw}", "u32", (kind,), lambda a: bits - a.bit_length())
    yield Case(f"brev.{raw}", kind, (kind,), lambda a: int(f"{a:0{bits}b}"[::-1], 2))
    yield Case(
        f"bfi.{raw}",
        kind,
        (*two, "count", "count"),
        lambda a, b, first, size: inserted(a, b, first, size) if max(first, size) < 256 else None,
    )


def word_cases():
    three, signed = ("u32",) * 3, ["s32"] * 3
    for mode, count in {"wrap": lambda n: n & 31, "clamp": lambda n: min(n, 32)}.items():
        shifted = ("u32", "u32", "count")
        yield Case(
            f"shf.l.{mode}.b32",
            "u32",
            shifted,
            lambda a, b, n, f=count: (b << 32 | a) << f(n) >> 32,
        )
        yield Case(
            f"shf.r.{mode}.b32", "u32", shifted, lambda a, b, n, f=count: (b << 32 | a) >> f(n)
        )
    sources = {
        "": lambda c, i: c >> 4 * i & 15,
        ".f4e": lambda c, i: c % 4 + i,
        ".b4e": lambda c, i: (c % 4 - i) % 8,
        ".rc8": lambda c, i: c % 4,
        ".ecl": lambda c, i: max(c % 4, i),
        ".ecr": lambda c, i: min(c % 4, i),
        ".rc16": lambda c, i: c % 2 * 2 + i % 2,
    }
    for mode, source in sources.items():
        yield Case(
            f"prmt.b32{mode}",
            "u32",
            three,
            lambda a, b, c, f=source: permuted(a, b, [f(c, i) for i in range(4)]),
        )
    yield Case("lop3.b32 {0}, {1}, {2}, {3}, 0xCA;", "u32", three, lambda a, b, c: a & b | ~a & c)
    yield on_numbers("add.sat.s32", "s32", signed[:2], lambda a, b: clamp("s32", a + b))
    yield on_numbers("sub.sat.s32", "s32", signed[:2], lambda a, b: clamp("s32", a - b))
    yield on_numbers(
        "mad.hi.sat.s32", "s32", signed, lambda a, b, c: clamp("s32", (a * b >> 32) + c)
    )
    yield on_numbers("slct.s32.s32", "s32", signed, lambda a, b, c: a if c >= 0 else b)
    yield on_numbers(
        "slct.s32.f32", "s32", ["s32", "s32", "f32"], lambda a, b, c: a if c >= 0 else b
    )
    for kind, (part, shift) in combinations(("u32", "s32"), {"lo": 0, "hi": 16}.items()):
        yield Case(
            f"mad24.{part}.{kind}",
            kind,
            three,
            lambda a, b, c, k=kind, s=shift: (field(k, a, 0, 24) * field(k, b, 0, 24) >> s) + c,
        )
    for first, second in combinations(("u32", "s32"), repeat=2):
        for name, size, skipped in (("dp4a", 8, 0), ("dp2a.lo", 16, 0), ("dp2a.hi", 16, 16)):

            def dot(a, b, c, kinds=(first, second), size=size, skipped=skipped):
                return c + sum(
                    field(kinds[0], a, size * i, size) * field(kinds[1], b, skipped + 8 * i, 8)
                    for i in range(32 // size)
                )

            yield Case(f"{name}.{first}.{second}", "u32", three, dot)
    for mode, count in {"wrap": lambda n: n & 31, "clamp": lambda n: min(n, 32)}.items():
        counts = ("count", "count")
        yield Case(f"bmsk.{mode}.b32", "u32", counts, lambda a, b, f=count: 2 ** f(b) - 1 << f(a))
        for kind in ("u32", "s32"):
            yield Case(
                f"szext.{mode}.{kind}",
                kind,
                (kind, "count"),
                lambda a, b, f=count, k=kind: field(k, a, 0, f(b)),
            )
    yield Case(
        "and.b32 {2}, {2}, 31; and.b32 {3}, {3}, 7; sub.s32 {3}, {3}, 3;"
        "fns.b32 {0}, {1}, {2}, {3};",
        "u32",
        ("u32", "count", "count"),
        lambda mask, base, n: nth_bit(mask, base & 31, n % 8 - 3),
    )
    yield Case("mov.b64 {0}, {{{1}, {2}}};", "u64", ("u32", "u32"), lambda a, b: b << 32 | a)
    yield Case("mov.b64 {{_, {0}}}, {1};", "u32", ("u64",), lambda a: a >> 32)
    yield Case(
        ".reg .pred p, q, s; setp.lo.u32 s, {3}, 99; setp.hs.xor.u32 p|q, {1}, {2}, !s;"
        " selp.u32 {0}, 1, 0, p; @!q add.u32 {0}, {0}, 2;",
        "u32",
        three,
        lambda a, b, c: 3 * ((a >= b) != (c >= 99)),
    )


def real_case(name, kind, count, function, mode="n", modifiers=""):
    form = FORMATS[kind]
    flush = form.flush if ".ftz" in modifiers else lambda bits: bits

    def model(*bits):
        result = flush(form.round(function(*(form.value(flush(one)) for one in bits)), mode))
        return form.saturate(result) if ".sat" in modifiers else result

    return Case(f"{name}{modifiers}.{kind}", kind, (kind,) * count, model)


def extreme(choose):
    ordered = lambda x: (x, math.copysign(1, x))  # noqa: E731
    return lambda a, b: b if math.isnan(a) else a if math.isnan(b) else choose(a, b, key=ordered)


def real_cases(kind):
    flushing = ["", ".ftz"] if kind in ("f32", "f16") else [""]
    is_short = width(kind) == 16
    for mode, flush in combinations("n" if is_short else "nzmp", flushing):
        operations = {
            "add": (2, lambda a, b, m=mode: fused(a, 1.0, b, m)),
            "sub": (2, lambda a, b, m=mode: fused(b, -1.0, a, m)),
            "mul": (2, product),
            "fma": (3, lambda a, b, c, m=mode: fused(a, b, c, m)),
        }
        if not is_short:
            operations |= {
                "div": (2, quotient),
                "rcp": (1, lambda a: quotient(1.0, a)),
                "sqrt": (1, root),
            }
        for name, (count, function) in operations.items():
            yield real_case(f"{name}.r{mode}", kind, count, function, mode, flush)
            if kind in ("f32", "f16") and name in ("add", "fma") and mode in "nz":
                yield real_case(f"{name}.r{mode}", kind, count, function, mode, f"{flush}.sat")
    for flush in flushing:
        yield real_case("abs", kind, 1, abs, modifiers=flush)
        yield real_case("neg", kind, 1, operator.neg, modifiers=flush)
        yield real_case("min", kind, 2, extreme(min), modifiers=flush)
        yield real_case("max", kind, 2, extreme(max), modifiers=flush)
    if not is_short:
        yield real_case("copysign", kind, 2, lambda a, b: math.copysign(b, a))
        yield from real_tests(kind, flushing)


def real_tests(kind, flushing):
    form = FORMATS[kind]
    ordered = {name: getattr(operator, name) for name in ("eq", "ne", "lt", "le", "gt", "ge")}
    tests = {name: (holds, False) for name, holds in ordered.items()}
    tests |= {name + "u": (holds, True) for name, holds in ordered.items()}
    tests |= {"num": (lambda a, b: True, False), "nan": (lambda a, b: False, True)}
    as_number = ".reg .pred p; {} selp.u32 {{0}}, 1, 0, p;"
    for (name, (holds, if_nan)), flush in combinations(tests.items(), flushing):

        def model(*bits, holds=holds, if_nan=if_nan, flush=flush):
            a, b = (form.value(form.flush(one) if flush else one) for one in bits)
            return if_nan if math.isnan(a) or math.isnan(b) else holds(a, b)

        yield Case(
            as_number.format(f"setp.{name}{flush}.{kind} p, {{1}}, {{2}};"),
            "u32",
            (kind,) * 2,
            model,
        )
    is_subnormal = lambda a: 0 < abs(a) < 2.0**form.least_exponent  # noqa: E731
    classes = {
        "finite": math.isfinite,
        "infinite": math.isinf,
        "number": lambda a: not math.isnan(a),
        "notanumber": math.isnan,
        "normal": lambda a: math.isfinite(a) and not is_subnormal(a),
        "subnormal": is_subnormal,
    }
    for name, holds in classes.items():
        yield on_numbers(as_number.format(f"testp.{name}.{kind} p, {{1}};"), "u32", [kind], holds)


def pair_cases(kind):
    form, pair = FORMATS[kind], f"{kind}x2"
    one = form.round(1)

    def by_lanes(text, function, count=2, result=pair):
        def model(*pairs):
            low, high = (
                function(*(form.value(bits >> s & 0xFFFF) for bits in pairs)) for s in (0, 16)
            )
            return None if NAN in (low, high) else high << 16 | low

        return Case(text, result, (pair,) * count, model)

    def relu(a, b, c):
        bits = form.round(fused(a, b, c, "n"))
        return 0 if bits != NAN and bits & form.sign else bits

    yield by_lanes(f"fma.rn.{pair}", lambda a, b, c: form.round(fused(a, b, c, "n")), 3)
    yield by_lanes(f"fma.rn.relu.{pair}", relu, 3)
    yield by_lanes(f"set.lt.{pair}.{pair}", lambda a, b: one * (a < b))
    yield by_lanes(f"set.geu.u32.{pair}", lambda a, b: 0xFFFF * (not a < b), result="u32")
    both = "selp.u32 {0}, 1, 0, p; @q add.u32 {0}, {0}, 65536;"
    yield by_lanes(f".reg .pred p, q; setp.gt.{pair} p|q, {{1}}, {{2}}; {both}", operator.gt)
    yield on_numbers(f"set.le.{kind}.{kind}", kind, [kind] * 2, lambda a, b: one * (a <= b))
    yield real_case(
        "max.NaN", kind, 2, lambda a, b: a + b if a != a or b != b else extreme(max)(a, b)
    )
    yield on_numbers(
        f"cvt.rn.{pair}.f32",
        pair,
        ["f32"] * 2,
        lambda a, b: None if a != a or b != b else form.round(a) << 16 | form.round(b),
    )


WHOLE = {"n": round, "z": math.trunc, "m": math.floor, "p": math.ceil}


def to_integer(to, origin, mode, a):
    if math.isnan(a):
        return 1 << (width(to) - 1) if origin == "f64" or width(to) == 64 else 0
    return clamp(to, a if math.isinf(a) else WHOLE[mode](a))


def conversion_cases():
    for to, origin in combinations(["u8", "s8", *INTEGERS], repeat=2):
        yield on_numbers(f"cvt.{to}.{origin}", to, [origin], lambda a: a)
        if any(clamp(to, end) != end for end in (clamp(origin, -(2**64)), clamp(origin, 2**64))):
            yield on_numbers(f"cvt.sat.{to}.{origin}", to, [origin], lambda a, to=to: clamp(to, a))
    for real, mode in combinations(("f16", "f32", "f64"), "nzmp"):
        form = FORMATS[real]
        for whole in ["u8", "s8", *INTEGERS] if mode == "z" else WORDS:
            yield on_numbers(
                f"cvt.r{mode}.{real}.{whole}",
                real,
                [whole],
                lambda a, f=form, m=mode: f.round(a, m),
            )
            yield on_numbers(
                f"cvt.r{mode}i.{whole}.{real}",
                whole,
                [real],
                lambda a, c=(whole, real, mode): to_integer(*c, a),
            )

        def whole_real(a, mode=mode):
            return math.copysign(WHOLE[mode](a), a) if math.isfinite(a) else a

        yield real_case(f"cvt.r{mode}i.{real}", real, 1, whole_real)
    narrowing = [("f32", "f64", m) for m in "nzmp"] + [
        ("bf16", origin, m) for origin in ("f32", "f64", "s32") for m in "nzmp"
    ]
    narrowing += [("f16", origin, m) for origin in ("f32", "f64") for m in "nzmp"]
    widening = [("f32", "f16", ""), ("f64", "f16", ""), ("f64", "f32", ""), ("f32", "bf16", "")]
    for to, origin, mode in narrowing + widening:
        text = f"cvt{mode and '.r' + mode}.{to}.{origin}"
        yield on_numbers(text, to, [origin], lambda a, f=FORMATS[to], m=mode: f.round(a, m or "n"))
    single = FORMATS["f32"]
    yield Case("cvt.sat.f32.f32", "f32", ("f32",), single.saturate)
    yield on_numbers("cvt.rn.ftz.f32.f64", "f32", ["f64"], lambda a: single.flush(single.round(a)))
    yield Case(
        "cvt.rpi.ftz.s32.f32",
        "s32",
        ("f32",),
        lambda a: to_integer("s32", "f32", "p", single.value(single.flush(a))),
    )


def approximate_cases():
    """Over the ranges for which PTX states an error."""

    def case(text, function, is_covered, error, count=1):
        kind = text[-3:]

        def model(*bits):
            values = [number(kind, one) for one in bits]
            return FORMATS[kind].round(function(*values)) if all(map(is_covered, values)) else None

        return Case(text, kind, (kind,) * count, model, error)

    moderate = lambda a: 2.0**-60 < abs(a) < 2.0**60  # noqa: E731
    positive = lambda a: a > 0 and moderate(a)  # noqa: E731
    two_ulps = lambda x: abs(x) * 2.0**-22  # noqa: E731
    for flush in ("", ".ftz"):
        for name in ("sin", "cos"):
            yield case(
                f"{name}.approx{flush}.f32",
                getattr(math, name),
                lambda a: abs(a) < 6.28,
                lambda x: 2**-20.5,
            )
        yield case(f"ex2.approx{flush}.f32", lambda a: 2.0**a, lambda a: abs(a) < 120, two_ulps)
        yield case(
            f"lg2.approx{flush}.f32", math.log2, positive, lambda x: max(2**-22, two_ulps(x))
        )
        yield case(f"rcp.approx{flush}.f32", lambda a: 1 / a, moderate, lambda x: two_ulps(x) / 2)
        yield case(f"sqrt.approx{flush}.f32", math.sqrt, positive, lambda x: two_ulps(x) / 2)
        yield case(f"rsqrt.approx{flush}.f32", lambda a: a**-0.5, positive, two_ulps)
        for way in ("approx", "full"):
            yield case(f"div.{way}{flush}.f32", operator.truediv, moderate, two_ulps, 2)
    yield case("tanh.approx.f32", math.tanh, moderate, lambda x: abs(x) * 2**-11)
    yield case("rcp.approx.ftz.f64", lambda a: 1 / a, moderate, lambda x: abs(x) * 2**-19)
    yield case("rsqrt.approx.ftz.f64", lambda a: a**-0.5, positive, lambda x: abs(x) * 2**-19)


FAMILIES = {
    "integers": [case for kind in INTEGERS for case in integer_cases(kind)],
    "bits": [
        *(case for kind in WORDS for case in bit_cases(kind)),
        *(case for kind in ("u32", "u64") for case in carry_cases(kind)),
        *word_cases(),
    ],
    "floats": [*real_cases("f32"), *approximate_cases()],
    "doubles": [
        *real_cases("f64"),
    ],
    "halves": [*real_cases("f16"), *real_cases("bf16"), *pair_cases("f16"), *pair_cases("bf16")],
    "conversions": list(conversion_cases()),
}
