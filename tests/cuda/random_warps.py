"""Random CUDA kernels whose warps diverge around shuffles, votes and barriers.

Each statement is made together with its meaning for a whole block in lock step: a function of the
threads' values and of which threads are there, which changes both in place.
"""

import random

import numpy as np

from tests.cuda.meeting_results import BLOCK, LANE, THREAD, WARP, ballot

WORD = 2**32


def in_sequence(parts):
    def run(x, there):
        for _, step in parts:
            step(x, there)

    return "\n".join(text for text, _ in parts), run


def assignment(text, function):
    return f"x = {text};", lambda x, there: np.copyto(x, function(x, there) % WORD, where=there)


class Writer:
    """The mask of the lanes that are at depth d is the variable m{d}."""

    def __init__(self, seed):
        self.chance = random.Random(seed)
        # The others have only barriers, which whole blocks reach or skip.
        self.has_warps = seed % 2 == 0

    def block(self, depth, is_whole):
        kinds = [self.mix] + [self.shuffle, self.vote] * self.has_warps
        kinds += [self.branch, self.loop] * (depth < 3)
        if is_whole:
            kinds += [self.exchange, self.repeat, self.some_blocks] + [self.leave] * self.has_warps
        count = self.chance.randint(1, 3) + 2 * is_whole
        return in_sequence([self.chance.choice(kinds)(depth) for _ in range(count)])

    def condition(self, rarity=2):
        shift = self.chance.randrange(8)
        return self.chance.choice(
            [
                (f"(x >> {shift}) % {rarity} == 0", lambda x: (x >> shift) % rarity == 0),
                (f"threadIdx.x / 32 == {shift % 3}", lambda x: shift % 3 == WARP),
            ]
        )

    def mix(self, depth):
        odd = self.chance.randrange(3, 99, 2)
        return assignment(f"x * {odd} + (x >> 7)", lambda x, there: x * odd + (x >> 7))

    def shuffle(self, depth):
        flip = self.chance.randrange(1, 16)
        source = f"m{depth} >> (lane ^ {flip}) & 1 ? lane ^ {flip} : lane"
        return assignment(
            f"x + 3 * __shfl_sync(m{depth}, x, {source})",
            lambda x, there: x + 3 * x[np.where(there[THREAD ^ flip], THREAD ^ flip, THREAD)],
        )

    def vote(self, depth):
        return assignment(
            f"x ^ __ballot_sync(m{depth}, x & 4)", lambda x, there: x ^ ballot(there & (x & 4 != 0))
        )

    def branch(self, depth):
        test, holds = self.condition()
        (yes, run_yes), (no, run_no) = (self.block(depth + 1, False) for _ in range(2))
        own, inner = f"m{depth}", f"m{depth + 1}"

        def run(x, there):
            taken = holds(x)
            run_yes(x, there & taken)
            run_no(x, there & ~taken)

        text = f"unsigned {inner} = __ballot_sync({own}, {test});\nif ({test}) {{\n{yes}\n}}"
        return f"{{\n{text} else {{\n{inner} ^= {own};\n{no}\n}}\n}}", run

    def loop(self, depth):
        body, run_body = self.block(depth + 1, False)
        inner = f"m{depth + 1}"

        def run(x, there):
            passes = x % 4
            for done in range(3):
                run_body(x, there & (done < passes))

        head = (
            f"unsigned n = x % 4, {inner} = m{depth}; {inner} = __ballot_sync({inner}, n), n; --n"
        )
        return f"for ({head}) {{\n{body}\n}}", run

    def exchange(self, depth):
        step = self.chance.randrange(1, BLOCK)

        def run(x, there):
            self.row = np.where(there, x, self.row)
            np.copyto(x, x ^ np.roll(self.row, -step), where=there)

        read = f"x ^= row[(threadIdx.x + {step}) % {BLOCK}];"
        return f"row[threadIdx.x] = x;\n__syncthreads();\n{read}\n__syncthreads();", run

    def leave(self, depth):
        test, holds = self.condition(9)

        def run(x, there):
            there &= ~holds(x)

        return (
            f"m{depth} = __ballot_sync(m{depth}, !({test}));\nif ({test}) return (void)(*to = x);",
            run,
        )

    def repeat(self, depth):
        others = [self.branch] + [self.leave, self.vote] * self.has_warps
        parts = [self.exchange(depth), self.chance.choice(others)(depth)]
        body, run_body = in_sequence(parts)

        def run(x, there):
            for _ in range(self.passes):
                run_body(x, there)

        return f"for (int pass = 0; pass < blockIdx.x % 3; ++pass) {{\n{body}\n}}", run

    def some_blocks(self, depth):
        chosen, returns = self.chance.randrange(3), self.chance.random() < 0.5
        parts = [self.exchange(depth), self.chance.choice([self.loop, self.branch])(depth)]
        body, run_body = in_sequence(parts[: self.chance.randint(1, 2)])

        def run(x, there):
            if self.passes != chosen:
                run_body(x, there)
            elif returns:
                there[:] = False

        otherwise = " else return (void)(*to = x);" * returns
        return f"if (blockIdx.x % 3 != {chosen}) {{\n{body}\n}}{otherwise}", run

    def kernel(self, name):
        """Its text, and a function from its input to its output."""
        body, run = self.block(0, True)

        def result(given):
            values = given.astype(np.int64)
            for index, x in enumerate(values):
                self.row, self.passes = np.zeros(BLOCK, np.int64), index % 3
                run(x, LANE >= 0)
            return values.astype(np.uint32)

        text = f"""
extern "C" __global__ void {name}(const unsigned* in, unsigned* out) {{
__shared__ unsigned row[{BLOCK}];
const unsigned i = blockIdx.x * {BLOCK} + threadIdx.x, lane = threadIdx.x % 32;
unsigned *to = out + i, x = in[i], m0 = threadIdx.x < 64 ? ~0u : 0xffff;
row[threadIdx.x] = 0;
{body}
*to = x;
}}
"""
        return text if self.has_warps else text.replace("__ballot_sync", ""), result
