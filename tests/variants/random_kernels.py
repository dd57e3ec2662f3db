"""Seeded kernels in which work-items part ways, and a job that runs them.

python3 -m tests.variants.random_kernels FIRST_SEED JOBS tries many, with tests/jobs in PYTHONPATH.
"""

import os
import random
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

import numpy as np

import one_device
from harness import assert_same_bits, build, read_datasets, run, write_datasets

ITEMS = 240
TABLE = 256
WIDTHS = (2, 4, 8, 16)
PRELUDE = """
typedef struct { uint key; float weight; } pair;
uint stir(uint x, uint y) { if (x & 2) return x * 3 + y; while (y > 9) y >>= 3; return x ^ y; }
void swap(uint* x, uint* y) { const uint t = *x; *x = *y; *y = t + 1; }
"""


class Writer:
    """a, b, c and f differ between work-items. u and v need not."""

    def __init__(self, draw: random.Random, has_barriers: bool) -> None:
        self.draw = draw
        self.has_barriers = has_barriers
        self.names = 0

    def index(self) -> str:
        return self.draw.choice(
            ["i", "i + 3", "255 - i", "max(i - 1, 0)", "(i + 9) % n", "i / 7", "u & 255", "a & 255"]
        )

    def number(self, depth: int = 2) -> str:
        if depth == 0:
            return self.draw.choice(["a", "b", "c", "u", "v", "(uint)i", "7u"])
        x, y = self.number(depth - 1), self.number(depth - 1)
        return self.draw.choice(
            [
                f"({x} + {y})",
                f"({x} * 2654435761u ^ {y})",
                f"({x} >> ({y} & 7))",
                f"({y} != 0 ? {x} / {y} : 5u)",
                f"({self.test()} ? {x} : {y})",
                f"rotate((uint){x}, (uint){y})",
                f"stir({x}, {y})",
                f"table[{self.index()}]",
                f"((global const uchar*)table)[{self.index()}]",
                f"own[{x} & 3]",
                f"(uint)(((ulong){x} * {y}) >> 20)",
                f"vload2({self.index()}, (global const ushort*)table).y",
            ]
        )

    def test(self) -> str:
        bit = f"({self.draw.choice('abcuv')} >> {self.draw.randrange(6)} & 1)"
        other = self.draw.choice(["i < 100", "i % 32 < 20", "u & 4", "f > 0.5f", "n > 3", "b < c"])
        return self.draw.choice(
            [bit, bit, f"({other})", f"({bit} && {other})", f"({other} || {bit})"]
        )

    def simple(self) -> str:
        return self.draw.choice(
            [
                f"{self.draw.choice('abc')} += {self.number()};",
                f"{self.draw.choice('abc')} ^= {self.number(1)};",
                "u = u * 5 + table[v & 255];",
                "v += u >> 3;",
                f"f = f * 0.75f + ({self.number(0)} & 63) * 0.01f;",
                f"q = q.yzwx * 0.5f + points[{self.index()}]; f = fmin(dot(q, q), f + 1);",
                "f = sqrt(fabs(f)) + exp(-f * f);",
                f"own[{self.number(0)} & 3] += {self.number(1)};",
                f"words[i] += {self.number(1)};",
                "swap(&a, &b);",
                f"{{ pair p = pairs[{self.index()}]; a += p.key; f += p.weight; }}",
            ]
        )

    def block(self, depth: int, in_loop: bool) -> str:
        return "\n".join(self.statement(depth, in_loop) for _ in range(self.draw.randint(1, 3)))

    def statement(self, depth: int, in_loop: bool) -> str:
        kind = self.draw.choice(["simple", "if", "else", "for", "do", "switch", "jump"])
        if kind == "jump" and (in_loop or not self.has_barriers):
            ways = ["break;", "continue;"] * in_loop * 2
            ways += ["{ words[i] += a; return; }"] * (not self.has_barriers)
            return f"if ({self.test()}) {self.draw.choice(ways)}"
        if depth == 0 or kind in ("simple", "jump"):
            return self.simple()
        if kind in ("for", "do"):
            self.names += 1
            k, body = f"k{self.names}", self.block(depth - 1, True)
            end = self.draw.choice(["(a & 3)", "(u & 3)", "i % 5", "n / 80"])
            if kind == "do":
                return f"int {k} = 0; do {{\n{body}\n}} while (++{k} < {end});"
            return f"for (int {k} = 0; {k} < {end}; ++{k}) {{\nc += {k};\n{body}\n}}"
        first, second = self.block(depth - 1, in_loop), self.block(depth - 1, in_loop)
        if kind == "switch":
            subject = self.draw.choice("abu")
            return (
                f"switch ({subject} & 3) {{\ncase 0: {{ {first} }}\n"
                f"case 2: {self.simple()} break;\ncase 3: {{ {second} }}\n}}"
            )
        return f"if ({self.test()}) {{\n{first}\n}}" + f" else {{\n{second}\n}}" * (kind == "else")

    def exchange(self) -> str:
        wait = "barrier(CLK_LOCAL_MEM_FENCE);"
        inside = (
            f"shared[get_local_id(0)] = a; {wait}\n"
            "b += shared[(get_local_id(0) + v) % get_local_size(0)]; "
            f"{wait}\n{self.block(1, False)}"
        )
        looped = f"for (int pass = 0; pass < n / 100; ++pass) {{\n{inside}\n}}"
        return self.draw.choice([f"{{ {inside} }}", looped])

    def kernel(self, name: str, depth: int) -> str:
        first, middle = self.block(depth, False), self.exchange() * self.has_barriers
        body = "\n".join([first, middle, self.block(depth - 1, False)])
        return f"""kernel void {name}(global const uint* table, global const float4* points,
    global const pair* pairs, global uint* words, global float* reals, int n) {{
{"local uint shared[48];" * self.has_barriers}
const int i = get_global_id(0);
uint a = table[i], b = i * 40503, c = 1, u = n, v = table[0], own[4] = {{1, 2, 3, 4}};
float f = points[i].x; float4 q = 0.25f;
{body}
words[i] += a ^ b * 3 ^ c * 5 ^ u ^ v ^ own[a & 3];
reals[i] = f + q.x;
}}
"""


@dataclass(frozen=True)
class Job:
    program: Path
    expected: dict[str, np.ndarray]

    def assert_same_at(self, width: int, ranks: int = 1) -> int:
        """Returns how many kernels ran at that width."""
        folder = self.program.parent
        files = ["--input", folder / "in.h5", "--output", "out.h5"]
        outcome = run(self.program, ranks, *files, env={"DCL_VECTOR_WIDTH": str(width)}).succeeded()
        for name, values in read_datasets("out.h5").items():
            try:
                assert_same_bits(values, self.expected[name])
            except AssertionError as error:
                raise AssertionError(f"{name} at width {width}: {error}") from None
        return sum(one["width"] == width for one in outcome.report["variants"])


def make_job(seed: int, kernels: int, depth: int) -> Job:
    """Its files go in the current folder. The expected values are those of the plain kernels."""
    draw, numbers = random.Random(seed), np.random.default_rng(seed)
    table = numbers.integers(0, 2**32, TABLE, dtype=np.uint32)
    points = numbers.random((TABLE, 4), dtype=np.float32)
    pairs = np.zeros(TABLE, [("key", np.uint32), ("weight", np.float32)])
    pairs["key"], pairs["weight"] = table[::-1], points[:, 1]
    source, spec, launches = PRELUDE, "", ""
    expected: dict[str, np.ndarray] = {}
    for k in range(kernels):
        has_barriers = draw.random() < 0.3
        text = Writer(draw, has_barriers).kernel(f"k{k}", depth)
        local = draw.choice([48, 16, 30] + [None] * (not has_barriers))
        source += text
        spec += f"""buffer uint words{k}[{ITEMS}]  buffer float reals{k}[{ITEMS}]
            kernel k{k} per item (i) {{
              reads table[*], points[*], pairs[*]  writes words[i], reals[i]
            }}\n"""
        launches += (
            f"k{k}(table, points, pairs, words{k}, reals{k}, {ITEMS}) over ({ITEMS}) "
            f"{f'local ({local})' if local else ''}\nstore words{k}\nstore reals{k}\n"
        )
        words, reals = np.zeros(ITEMS, np.uint32), np.zeros(ITEMS, np.float32)
        arguments = [table, points, pairs, words, reals, np.int32(ITEMS)]
        one_device.launch(PRELUDE + text, f"k{k}", arguments, [ITEMS], [local or 16])
        expected |= {f"words{k}": words, f"reals{k}": reals}
    Path(f"job{seed}.cl").write_text(source)
    Path(f"job{seed}.dcl").write_text(
        f"""source "job{seed}.cl"
        buffer uint table[{TABLE}]  buffer float4 points[{TABLE}]  buffer pair pairs[{TABLE}]
        {spec}run {{ load table\nload points\nload pairs\n{launches} }}"""
    )
    program = build(f"job{seed}.dcl")
    write_datasets(program.parent / "in.h5", table=table, points=points, pairs=pairs)
    return Job(program, expected)


def main() -> None:
    first, jobs = map(int, sys.argv[1:])
    os.chdir(tempfile.mkdtemp(prefix="dcl-random-"))
    print(f"The files are in {Path.cwd()}")
    for seed in range(first, first + jobs):
        job = make_job(seed, 5, depth=2 + seed % 2)
        counts = [job.assert_same_at(width) for width in WIDTHS]
        print(f"seed {seed}: the same bits, with {counts} of 5 kernels at {WIDTHS}", flush=True)


if __name__ == "__main__":
    main()
