"""Draws a random spec. Each statement is its text, and a function that does the same plainly."""

import math
import random
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from tests.whole_jobs.falsehoods import falsified
from tests.whole_jobs.kernels import BINS, KERNELS, PLANES, REDUCTIONS
from tests.whole_jobs.plain_run import PlainRun

BUFFERS = f"""param int nx  param int ny  param int steps  param int rounds
let n = nx * ny
buffer uint a[ny, nx], b[ny, nx], c[ny, nx], bins[{BINS}], p[{PLANES}, ny, nx], q[{PLANES}, ny, nx]
buffer float f[ny, nx], g[ny, nx]
buffer int order[n]
"""
GRID = ("nx", "ny")


@dataclass(frozen=True)
class Statement:
    text: str
    do: Callable[[PlainRun], object]


def joined(statements: Sequence[Statement]) -> Statement:
    text = "\n".join(statement.text for statement in statements)
    return Statement(text, lambda plain: [statement.do(plain) for statement in statements])


def changing(text: str, name: str, change: Callable[[np.ndarray, PlainRun], object]) -> Statement:
    def do(plain: PlainRun) -> None:
        values = plain.get(name)
        change(values, plain)
        plain.put(name, values)

    return Statement(text, do)


def swap(x: str, y: str) -> Statement:
    def do(plain: PlainRun) -> None:
        plain.buffers.update({x: plain.buffers[y], y: plain.buffers[x]})

    return Statement(f"swap {x}, {y}", do)


def load(name: str) -> Statement:
    return Statement(f"load {name}", lambda plain: plain.put(name, plain.given[name]))


class RandomSpec:
    """A few kinds of phrase, so that it compiles quickly, in a few loops.

    If `is_false`, up to three of its meta-functions are.
    """

    def __init__(self, seed: int, is_false: bool = False):
        self.roll = roll = random.Random(seed)
        self.launched: dict[str, None] = {}
        self.datasets = 0
        self.has_background = roll.random() < 0.35
        phrases = [self.stencil, self.scatter, self.scatter, self.reduction, self.indexed]
        phrases += [self.shuffle, self.in_place, self.planes, self.uneven, self.mixing]
        self.favourites = [self.stencil, *roll.sample(phrases, 2)]
        parts = [load(name) for name in ["order", "a", "f", "p", *roll.sample("bcg", 1)]]
        parts += [roll.choice([self.loop, self.loop, self.phrase])() for _ in range(4)]
        self.body = joined([*parts, *map(self.store, ["a", "b", "c", "f", "g", "p", "bins"])])
        written = [k for k in self.launched if not KERNELS[k].is_inferred or roll.random() < 0.5]
        declared = {name: KERNELS[name].declaration for name in written}
        for name in (
            roll.sample(list(self.launched), min(len(self.launched), 3)) if is_false else ()
        ):
            declared[name] = falsified(KERNELS[name].declaration, roll)
        functions = "".join(f"kernel {name} {text}\n" for name, text in declared.items())
        self.text = (
            f'source "job.cl"\n{BUFFERS}{functions}run {{\nvar int k = 1\n{self.body.text}\n}}\n'
        )

    def launch(
        self,
        kernel: str,
        *arguments: object,
        over: Sequence[str] = ("n",),
        local: int | None = None,
    ) -> Statement:
        self.launched[kernel] = None
        text = f"{kernel}({', '.join(map(str, arguments))}) over ({', '.join(over)})"
        return Statement(
            text + (f" local ({local})" if local else ""),
            lambda plain: plain.launch(kernel, arguments, over, local),
        )

    def words(self, count: int = 2) -> list[str]:
        return self.roll.sample("abc", count)

    def dataset(self, name: str) -> str:
        self.datasets += 1
        return f"{name}{self.datasets}"

    def store(self, name: str) -> Statement:
        dataset = self.dataset(name)
        text = f'store {name} as "{dataset}"'
        return Statement(text, lambda plain: plain.stored.update({dataset: plain.get(name)}))

    def append(self, subject: str, value: Callable[[PlainRun], object]) -> Statement:
        dataset = self.dataset("frames")

        def do(plain: PlainRun) -> None:
            frame = np.asarray(value(plain))[None]
            plain.stored[dataset] = np.concatenate([plain.stored.get(dataset, frame[:0]), frame])

        return Statement(f'append {subject} as "{dataset}"', do)

    def loop(self) -> Statement:
        body = joined([self.phrase() for _ in range(self.roll.choice([1, 1, 2, 3]))])
        passes = self.roll.choice(["steps", "steps", "steps / 4 + 1", "3"])

        def do(plain: PlainRun) -> None:
            for t in range(plain.value(passes)):
                plain.values["t"] = t
                body.do(plain)

        return Statement(f"for t in 0..<{passes} {{\n{body.text}\n}}", do)

    def phrase(self) -> Statement:
        made = self.roll.choice([*self.favourites * 2, self.on_host, self.on_host])()
        if not self.has_background or self.roll.random() < 0.6:
            return made
        share = self.roll.choice([0, 0, 0.3, 1])
        return Statement(f"background share {share} {{\n{made.text}\n}}", made.do)

    def stencil(self) -> Statement:
        x, y = self.words()
        kind = self.roll.randrange(4)
        if kind == 0:
            reach = self.roll.randint(1, 2)
            return joined([self.launch("ring", x, y, *GRID, reach, over=GRID), swap(x, y)])
        if kind == 1:
            return joined([self.launch("around", x, y, "n"), swap(x, y)])
        step = [self.launch("diffuse", "f", "g", *GRID, 0.2, over=GRID), swap("f", "g")]
        if self.roll.random() < 0.3:
            row = self.roll.choice(["0", "ny - 1", "k % ny"])
            step.append(self.launch("edge", "f", "nx", row, 1.5, over=["nx"]))
        return joined(step)

    def scatter(self) -> Statement:
        """The marks differ from pass to pass, so that a stale one shows."""
        x, y, z = self.words(3)
        kernel = self.roll.choice(["occupy", "mark", "flag"])
        if kernel == "flag":
            marking = [self.launch("flag", x, "bins", "k"), self.launch("spread", "bins", z)]
        else:
            marking = [self.launch(kernel, x, y, "k"), self.launch("around", y, z, "n")]
        advance = Statement("k += 1", lambda plain: plain.values.update(k=plain.values["k"] + 1))
        return joined([advance, *marking])

    def reduction(self) -> Statement:
        x, y, z = self.words(3)
        if self.roll.random() < 0.3:
            return joined([self.launch("deposit", x, y, "n"), self.launch("around", y, z, "n")])
        binning = self.launch(f"bin_{self.roll.choice(list(REDUCTIONS))}", x, "bins")
        return joined([binning, self.launch("spread", "bins", y)])

    def indexed(self) -> Statement:
        return self.launch(self.roll.choice(["gather", "place", "sow"]), *self.words(), "order")

    def shuffle(self) -> Statement:
        x, y = self.words()
        if self.roll.random() < 0.5:
            return joined([self.launch("transpose", x, y, *GRID, over=GRID), swap(x, y)])
        return self.launch("sample", x, y, "n")

    def in_place(self) -> Statement:
        (x,) = self.words(1)
        kind = self.roll.randrange(3)
        if kind == 0:
            return joined([self.launch("red_black", "f", *GRID, c, over=GRID) for c in (0, 1)])
        if kind == 1:
            return self.launch("pairs", x, "n", 2 ** self.roll.randrange(21))
        return self.launch("chaotic", x, "n", 0)

    def planes(self) -> Statement:
        return joined([self.launch("stream", "p", "q", *GRID, over=GRID), swap("p", "q")])

    def uneven(self) -> Statement:
        x, y = self.words()
        if self.roll.random() < 0.3:
            return self.launch("lower", x, y, *GRID, over=GRID)
        return self.launch("grind", x, *GRID, "rounds", over=GRID)

    def mixing(self) -> Statement:
        x, y = self.words()
        kind = self.roll.randrange(3)
        if kind == 0:
            return self.launch("fold_rows", x, y, "nx", "local(16)", over=["16 * ny"], local=16)
        return self.launch("to_real", x, "f", y) if kind == 1 else self.launch("to_word", "f", x)

    def on_host(self) -> Statement:
        x, y = self.words()
        value = self.roll.randrange(1000)

        def fill_rows(values: np.ndarray, plain: PlainRun) -> None:
            values[1::3] = value + plain.values["k"]

        def fill_column(values: np.ndarray, _plain: PlainRun) -> None:
            values[:, 0] = np.arange(len(values)) * value

        def copy_rows(values: np.ndarray, plain: PlainRun) -> None:
            half = len(values) // 2
            values[:half] = plain.get(y)[::-1][:half]

        def read_back(plain: PlainRun) -> None:
            plain.values["k"] = int(plain.get(x).flat[-1]) % 1000

        def total(plain: PlainRun) -> np.int64:
            return plain.get(x)[:, ::2].sum(dtype=np.int64) + plain.get(y).max()

        return self.roll.choice(
            [
                lambda: changing(f"{x}[1..<ny by 3, *] = {value} + k", x, fill_rows),
                lambda: changing(f"{x}[y in 0..<ny, 0] = y * {value}", x, fill_column),
                lambda: changing(
                    f"{x}[0..<ny / 2, *] = {y}[ny - 1..ny - ny / 2 by -1, *]", x, copy_rows
                ),
                lambda: Statement(f"k = {x}[n - 1] % 1000", read_back),
                lambda: self.append(f"sum({x}[*, 0..<nx by 2]) + max({y})", total),
                lambda: self.append(
                    "sum(f[ny / 2, *])", lambda p: math.fsum(p.get("f")[p.values["ny"] // 2])
                ),
                lambda: self.append(f"{x}[*, nx / 2]", lambda p: p.get(x)[:, p.values["nx"] // 2]),
                lambda: load(x),
                lambda: swap(x, y),
            ]
        )()
