"""Random sequences of launches, copies, fills and swaps, against a model of one device."""

import random

import numpy as np
import pytest

from harness import assert_same_bits, build_text, read_datasets, run, sweep, write_datasets
from modes import ALWAYS_BALANCED, CPU, MODES

N = 24
CELLS = N * N

KERNELS = f"""
#define N {N}
#define ID get_global_id(0)
#define X get_global_id(0)
#define Y get_global_id(1)
#define FROM_TO global const uint* from, global uint* to
kernel void stride(FROM_TO, int a, int da, int b, int db) {{
  to[b + db * ID] += 3 * from[a + da * ID];
}}
kernel void roll(FROM_TO, int dy, int dx) {{
  to[Y * N + X] = from[Y * N + X] + 5 * from[(Y + N + dy) % N * N + (X + N + dx) % N];
}}
kernel void lower(FROM_TO) {{ if (X <= Y) to[Y * N + X] = from[X * N + Y] + 1; }}
kernel void pairs(global uint* a, int j) {{
  if ((ID ^ j) > ID) {{ const uint low = a[ID]; a[ID] += a[ID ^ j]; a[ID ^ j] = low; }}
}}
kernel void tally(FROM_TO, int bins) {{ atomic_add(to + from[ID] % bins, from[ID]); }}
kernel void peak(FROM_TO, global const int* order) {{ atomic_max(to + order[ID] / 2, from[ID]); }}
kernel void gather(FROM_TO, global const int* order) {{ to[ID] ^= from[order[order[ID]]]; }}
kernel void place(FROM_TO, global const int* order) {{ to[order[ID]] = from[ID] + 7; }}
kernel void sow(FROM_TO, global const int* order) {{ if (from[ID] % 3) to[order[ID]] += from[ID]; }}
kernel void squares(FROM_TO) {{ to[ID] = from[ID * ID % (N * N)] + 2; }}
"""

DECLARATIONS = f"""source "job.cl"
let N = {N}
buffer uint a[N, N], b[N, N], c[N, N]
buffer int order[N * N]
kernel stride per item (i) {{ reads from[a + da * i]  writes to[b + db * i] }}
kernel roll per item (x, y) {{
  reads from[y, x], from[wrap(y + dy), wrap(x + dx)]  overwrites to[y, x]
}}
kernel lower per item (x, y) {{ if x <= y {{ reads from[x, y]  overwrites to[y, x] }}  split x, y }}
kernel pairs per item (i) {{ if (i ^ j) > i {{ writes a[i], a[i ^ j] }} }}
kernel tally per item (i) {{ reads from[i]  reduces(+) to[0..<bins] }}
kernel peak per item (i) {{ reads from[i]  reduces(max) to[order[i] / 2] }}
kernel gather per item (i) {{ reads from[order[order[i]]]  writes to[i] }}
kernel place per item (i) {{ reads from[i]  overwrites to[order[i]] }}
kernel sow per item (i) {{ reads from[i], order[i]  scatters to[*] }}
kernel squares per item (i) {{ reads from[i * i % (N * N)]  overwrites to[i] }}
"""


class Model:
    """Each statement method returns its text, and a function that does the same to the arrays."""

    def __init__(self, roll):
        self.roll = roll
        self.printed = []
        values = np.random.default_rng(roll.randrange(1000))
        self.arrays = {
            "a": values.integers(0, 2**32, (N, N), np.uint32),
            "b": np.zeros((N, N), np.uint32),
            "c": np.zeros((N, N), np.uint32),
            "order": values.permutation(CELLS).astype(np.int32),
        }
        self.given = {name: array.copy() for name, array in self.arrays.items()}

    def flat(self, name):
        return self.arrays[name].reshape(-1)

    def progression(self, count, extent):
        steps = [s for s in (1, 1, 2, 3, -1, -2, N, N - 1) if abs(s) * (count - 1) < extent]
        step = self.roll.choice(steps)
        low = self.roll.randrange(extent - abs(step) * (count - 1))
        return (low if step > 0 else low - step * (count - 1)) + step * np.arange(count), step

    def slice(self, rows, columns):
        """The text of a slice with that many elements, and their flat indices."""
        shape = self.roll.choice([(rows, columns), (columns, rows), (rows * columns,)])
        axes = [self.progression(count, N if len(shape) == 2 else CELLS) for count in shape]
        text = ", ".join(f"{values[0]}..{values[-1]} by {step}" for values, step in axes)
        indices = axes[0][0] if len(shape) == 1 else np.add.outer(axes[0][0] * N, axes[1][0])
        return text, indices.ravel()

    def statement(self, depth=0):
        p, q = self.roll.sample("abc", 2)
        kinds = [self.over_items] * 6 + [self.over_grid] * 3 + [self.on_slices] * 5
        kinds += [self.strided, self.on_buffers, self.on_buffers] + [self.loop] * 2 * (depth == 0)
        return self.roll.choice(kinds)(p, q)

    def loop(self, _p, _q):
        times = self.roll.randint(2, 7)
        body = [self.statement(1) for _ in range(self.roll.randint(1, 4))]
        text = "\n".join(line for line, _ in body)
        return f"for t in 0..<{times} {{\n{text}\n}}", lambda: [f() for _, f in body * times]

    def strided(self, p, q):
        count = self.roll.choice([1, 5, N, 100, CELLS])
        (source, da), (target, db) = self.progression(count, CELLS), self.progression(count, CELLS)
        text = f"stride({p}, {q}, {source[0]}, {da}, {target[0]}, {db}) over ({count}) local (1)"
        return text, lambda: np.add.at(self.flat(q), target, 3 * self.flat(p)[source])

    def over_grid(self, p, q):
        dy, dx = self.roll.randint(-2, 2), self.roll.randint(-2, 2)
        sizes = "over (N, N) local (2, 1)"

        def rolled():
            self.arrays[q] = self.arrays[p] + 5 * np.roll(self.arrays[p], (-dy, -dx), (0, 1))

        def lowered():
            np.copyto(self.arrays[q], self.arrays[p].T + 1, where=np.tri(N, dtype=bool))

        roll = (f"roll({p}, {q}, {dy}, {dx}) {sizes}", rolled)
        return self.roll.choice([roll, roll, (f"lower({p}, {q}) {sizes}", lowered)])

    def over_items(self, p, q):
        i = np.arange(512)
        j, bins = 2 ** self.roll.randrange(9), self.roll.choice([1, 10, CELLS])

        def pairs(a, _to, _order):
            low = i[(i ^ j) > i]
            a[low], a[low ^ j] = a[low] + a[low ^ j], a[low]

        call, effect = self.roll.choice(
            [
                (f"pairs({p}, {j})", pairs),
                (f"tally({p}, {q}, {bins})", lambda a, b, _: np.add.at(b, a[i] % bins, a[i])),
                (f"peak({p}, {q}, order)", lambda a, b, o: np.maximum.at(b, o[i] // 2, a[i])),
                (f"gather({p}, {q}, order)", lambda a, b, o: np.put(b, i, b[i] ^ a[o[o[i]]])),
                (f"place({p}, {q}, order)", lambda a, b, o: np.put(b, o[i], a[i] + 7)),
                (
                    f"sow({p}, {q}, order)",
                    lambda a, b, o: np.add.at(b, o[i], a[i] * (a[i] % 3 > 0)),
                ),
                (f"squares({p}, {q})", lambda a, b, _: np.put(b, i, a[i * i % CELLS] + 2)),
            ]
        )
        text = f"{call} over (512) local (4)"
        return text, lambda: effect(self.flat(p), self.flat(q), self.arrays["order"])

    def on_slices(self, p, q):
        shape = self.roll.choice([1, 3, 11, N]), self.roll.choice([1, 8, N])
        (to, target), (origin, source) = self.slice(*shape), self.slice(*shape)
        value, i = self.roll.randrange(1000), self.roll.randrange(CELLS)

        def summed():
            part = self.flat(q)[target].tolist()
            self.printed.append(f"{sum(part)} {min(part)} {max(part)} {self.flat(p)[i]}")

        values = " ".join(f"{{{f}({q}[{to}])}}" for f in ("sum", "min", "max"))
        return self.roll.choice(
            [
                (
                    f"{q}[{to}] = {p}[{origin}]",
                    lambda: self.flat(q).put(target, self.flat(p)[source]),
                ),
                (
                    f"{q}[{to}] = {q}[{origin}]",
                    lambda: self.flat(q).put(target, self.flat(q)[source]),
                ),
                (f"{q}[{to}] = {value}", lambda: self.flat(q).put(target, value)),
                (
                    f"{q}[i in 0..{i} by 3] = i * {value}",
                    lambda: self.flat(q).put(
                        np.arange(0, i + 1, 3), np.arange(0, i + 1, 3) * value
                    ),
                ),
                (f'print "{values} {{{p}[{i}]}}"', summed),
            ]
        )

    def on_buffers(self, p, q):
        arrays = self.arrays
        swap = (f"swap {p}, {q}", lambda: arrays.update({p: arrays[q], q: arrays[p]}))
        return self.roll.choice(
            [
                swap,
                swap,
                (f'load {p} as "a"', lambda: arrays.update({p: self.given["a"].copy()})),
                (
                    "order[*] = order[N*N-1..0 by -1]",
                    lambda: arrays.update(order=arrays["order"][::-1]),
                ),
            ]
        )


def random_job(seed, behind=0.0):
    """That share of its statements and stores are in `background` blocks."""
    model = Model(random.Random(seed))
    lines, expected = ["load a", "load order"], {}

    def add(text):
        if behind and model.roll.random() < behind:
            text = f"background share {model.roll.choice([0, 0, 0.3, 1])} {{ {text} }}"
        lines.append(text)

    for number in range(60):
        text, effect = model.statement()
        add(text)
        effect()
        # Stores catch a fault before it is overwritten. Between them, the planner can run ahead.
        if number % 6 == 5:
            for name in "abc":
                add(f'store {name} as "{number}/{name}"')
            expected |= {f"{number}/{name}": model.arrays[name].copy() for name in "abc"}
    write_datasets("in.h5", **model.given)
    program = build_text(DECLARATIONS + "run {\n" + "\n".join(lines) + "\n}", KERNELS)

    def check(ranks, mode):
        outcome = run(program, ranks, "--input", "in.h5", "--strict", *CPU, env=mode).succeeded()
        result = read_datasets("job.h5")
        for name, values in expected.items():
            assert np.array_equal(result[name], values), (name, ranks, mode)
        assert outcome.stdout.splitlines() == model.printed
        assert_same_bits(result["59/a"], expected["59/a"])
        return outcome.report

    return check


@pytest.mark.parametrize("seed", sweep([0, 1], [2, 3]))
def test_a_random_job_matches_the_model(seed):
    check = random_job(seed)
    for turn, ranks in enumerate([[3, 2, 7], [2, 4, 1], [5, 3, 2], [2, 1, 4]][seed]):
        check(ranks, MODES[(3 * seed + turn) % len(MODES)])

    balance = check(3 + seed % 2, MODES[seed] | ALWAYS_BALANCED)["balance"]
    assert balance["moves"] > 0


@pytest.mark.parametrize("seed", sweep([4], [5, 6]))
@pytest.mark.slow
def test_a_random_job_matches_the_model_with_any_of_it_in_the_background(seed):
    check = random_job(seed, behind=0.5)
    for ranks, mode in [(1, {}), (3, MODES[seed % 6]), (2, MODES[seed - 3] | ALWAYS_BALANCED)]:
        assert check(ranks, mode)["background"]["blocks"] > 20
