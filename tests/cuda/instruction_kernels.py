"""Kernels that apply instructions to awkward operands, and the judging of what they give."""

import functools
import math
import random
from collections.abc import Sequence

import numpy as np

from tests.cuda.exact_reals import FORMATS, NAN
from tests.cuda.instruction_model import Case, width

MOST_INPUTS = 4


def awkward(kind, chance, earlier):
    """Bits that favour ends of ranges, ties, and near misses with the operands before."""
    bits = width(kind)
    if kind == "count":
        return chance.choice(
            [chance.randrange(70)] * 6 + [chance.randrange(300), chance.getrandbits(32)]
        )
    if kind.endswith("x2"):
        return awkward(kind[:-2], chance, []) << 16 | awkward(kind[:-2], chance, [])
    near = chance.choice([-1, 0, 0, 1])
    if kind not in FORMATS:
        two_bits = (1 << chance.randrange(bits)) + (1 << chance.randrange(bits))
        size = chance.choice(
            [0, 1 << bits - 1, two_bits, chance.getrandbits(bits) >> chance.randrange(bits)]
        )
        return (
            chance.choice(
                [chance.choice([size, -size]) + near] * 3 + [chance.getrandbits(bits), *earlier[:1]]
            )
            % 2**bits
        )
    form = FORMATS[kind]
    bias = 1 - form.least_exponent
    edges = [7, 8, 15, 16, 31, 32, 63, 64, -14, -24, -126, -149, 127]
    exponent = bias + chance.choice(
        [chance.randint(-4, 4)] * 3
        + [chance.choice(edges), chance.randint(-bias, bias), -bias, bias]
    )
    fraction = (
        chance.getrandbits(form.digits)
        >> (cut := chance.choice([0, 0, chance.randint(0, form.digits), form.digits]))
        << cut
    )
    sizes = [(min(max(exponent, 0), 2 * bias) << form.digits) + fraction] * 6 + [
        chance.choice([0, form.infinity])
    ]
    if earlier:
        cancelling = form.round(math.prod(map(form.value, earlier)))
        sizes += [cancelling] * 2 * (cancelling != NAN)
    return (chance.choice(sizes) + near) % form.sign | chance.choice([0, form.sign])


@functools.cache
def operands(kind, rows):
    """The same for every instruction with inputs of that kind: a row holds one for each place."""
    chance = random.Random(kind)
    table = []
    for _ in range(rows):
        row = []
        for _ in range(MOST_INPUTS):
            row.append(awkward(kind, chance, row))
        table.append(row)
    return np.array(table, np.uint64)


def kinds_in(cases):
    return sorted({kind for case in cases for kind in case.inputs})


def inputs_for(cases: Sequence[Case], rows: int) -> np.ndarray:
    return np.concatenate([operands(kind, rows) for kind in kinds_in(cases)], axis=1)


def ptx_for(cases: Sequence[Case]) -> str:
    """The kernel `apply(inputs, results)`, with a thread for each row."""
    kinds = kinds_in(cases)

    def register(kind, name):
        held = kind if kind in ("f32", "f64") else f"b{max(width(kind), 16)}"
        return f".reg .{held} {name};"

    blocks = []
    for index, case in enumerate(cases):
        names = ["r", *"abcd"[: len(case.inputs)]]
        lines = [
            register(kind, name)
            for kind, name in zip((case.result, *case.inputs), names, strict=True)
        ]
        for place, kind in enumerate(case.inputs):
            offset = 8 * (MOST_INPUTS * kinds.index(kind) + place)
            lines.append(f"ld.global.b{width(kind)} {names[place + 1]}, [%from+{offset}];")
        lines.append(
            case.text.format(*names) if " " in case.text else f"{case.text} {', '.join(names)};"
        )
        lines.append(f"st.global.b{width(case.result)} [%to+{8 * index}], r;")
        blocks.append("{\n" + "\n".join(lines) + "\n}\n")
    return f"""
.version 8.0
.target sm_90
.address_size 64
.visible .entry apply(.param .u64 inputs, .param .u64 results) {{
.reg .b32 %r<3>;
.reg .b64 %from, %to;
mov.u32 %r0, %ctaid.x;
mov.u32 %r1, %ntid.x;
mov.u32 %r2, %tid.x;
mad.lo.u32 %r0, %r0, %r1, %r2;
ld.param.u64 %from, [inputs];
ld.param.u64 %to, [results];
mad.wide.u32 %from, %r0, {8 * MOST_INPUTS * len(kinds)}, %from;
mad.wide.u32 %to, %r0, {8 * len(cases)}, %to;
{"".join(blocks)}
ret;
}}
"""


def is_right(case, wanted, got):
    if wanted == NAN:
        return math.isnan(FORMATS[case.result].value(got))
    if case.error:
        exact, found = (FORMATS[case.result].value(bits) for bits in (wanted, got))
        return abs(found - exact) <= case.error(exact)
    return got == wanted % 2 ** width(case.result)


def mistakes(cases: Sequence[Case], results: np.ndarray) -> list[str]:
    """One line for each instruction that is wrong in any row."""
    rows = len(results)
    found = []
    for index, case in enumerate(cases):
        columns = [
            operands(kind, rows)[:, place].tolist() for place, kind in enumerate(case.inputs)
        ]
        judged = [
            (given, wanted, got)
            for *given, got in zip(*columns, results[:, index].tolist(), strict=True)
            if (wanted := case.model(*given)) is not None
        ]
        assert len(judged) > rows / 8, case.text
        wrong = [row for row in judged if not is_right(case, *row[1:])]
        if wrong:
            given, wanted, got = wrong[0]
            shown = wanted if wanted == NAN else hex(wanted)
            found.append(f"{case.text} of {list(map(hex, given))} gives {got:#x}, not {shown}")
    return found
