"""The cases of control.cu."""

import math

import numpy as np
from numpy import float32, int32

from tests.cuda.corpus.case import (
    Launch,
    case,
    zeros,
)

WORD = 2**32 - 1


def divisions(a, b):
    return 0 if b == 0 else 1 + divisions(b, a % b)


@case("per item (i) { reads in[i, *]  overwrites out[i, *] }")
def fractions(given):
    n = given.size(384, 2**23)
    pairs = given.integers(n, 2, low=1, high=2**20, dtype="u4")

    def row(a, b):
        above, below = a // math.gcd(a, b), b // math.gcd(a, b)
        return above, below, math.gcd(above, 360), divisions(a, b) + divisions(above, 360)

    arguments = {"in": pairs, "out": zeros("u4", n, 4)}
    return Launch(
        (n // 128,), (128,), arguments, lambda: {"out": [row(*p) for p in pairs.tolist()]}
    )


def run_code(code, a):
    steps = {
        0: lambda: (a + b, b),
        1: lambda: (a ^ a >> 7, b),
        2: lambda: (a, a * 3 + 1),
        3: lambda: (a << 5 | a >> 27, b),
        4: lambda: (a * 2654435761, b - a),
        5: lambda: (a * 2654435761, b),
        6: lambda: (a, b),
        7: lambda: (~a, b - 1),
        8: lambda: (a, b ^ a),
        9: lambda: (a - (b >> 3), b),
        10: lambda: (a, min(a, b) + 9),
        11: lambda: (a, b),
        12: lambda: (a + 1, b),
    }
    b, at = 1, 0
    while at < len(code):
        operation = code[at]
        if operation == 11 and a % 16 == 0:
            return b
        at += 2 if operation == 6 and a & 1 else 1
        a, b = steps[operation]()
        a, b = a & WORD, b + 1 & WORD
    return a + b & WORD


@case("per item (i) { reads code[*], in[i]  overwrites out[i] }")
def interpret(given):
    n = given.size(384, 2**21)
    code = given.random.permutation(np.arange(78, dtype="u1") % 13)
    words = given.integers(n, high=2**32, dtype="u4")
    return Launch(
        (n // 128,),
        (128,),
        {"code": code, "length": int32(len(code)), "in": words, "out": zeros("u4", n)},
        lambda: {"out": [run_code(code.tolist(), word) for word in words.tolist()]},
    )


@case("per item (i) { reads in[i..<i+window]  overwrites out[i] }")
def median(given):
    n, window = given.size(384, 2**22), 13
    values = given.reals(n + window - 1)
    return Launch(
        (n // 128,),
        (128,),
        {"in": values, "out": zeros("f4", n), "window": int32(window)},
        lambda: {"out": np.median(np.lib.stride_tricks.sliding_window_view(values, window), 1)},
    )


@case("per item (i) { reads in[i]  overwrites out[i] }")
def collatz(given):
    n, most = given.size(384, 2**22), 150
    starts = given.integers(n, low=1, high=100_000, dtype="u4")

    def length(value):
        steps = 0
        while value != 1 and steps < most:
            steps += 1 + value % 2
            value = (3 * value + 1 if value % 2 else value) // 2
        return steps

    arguments = {"in": starts, "out": zeros("i4", n), "most": int32(most)}
    return Launch((n // 128,), (128,), arguments, lambda: {"out": [*map(length, starts.tolist())]})


def fates_of(seed, particles, thickness):
    """How many were reflected, let through and absorbed, and how many headings were tried."""
    tally = [0, 0, 0, 0]

    def draw():
        nonlocal seed
        seed = seed * 1664525 + 1013904223 & WORD
        return (seed >> 24) / 256

    def fate():
        depth, heading = 0.0, 1.0
        for bounce in range(31):
            depth += heading * draw()
            if not 0 <= depth <= thickness:
                return int(depth > 0)
            if bounce == 30 or (depth > 1 and draw() < 0.125):
                return 2
            if bounce % 7 == 6 and draw() < 0.5:
                break
            across = 2.0
            while heading**2 + across**2 > 1 or heading == 0:
                heading, across = 2 * draw() - 1, draw()
                tally[3] += 1
        return None

    for _ in range(particles):
        if tally[1] < 3 and (end := fate()) is not None:
            tally[end] += 1
    return tally


@case("per item (i) { reads seeds[i]  overwrites fates[i, *] }")
def wander(given):
    n, particles, thickness = given.size(384, 2**20), 20, 1.75
    seeds = given.integers(n, high=2**32, dtype="u4")
    arguments = {
        "seeds": seeds,
        "fates": zeros("i4", n, 4),
        "particles": int32(particles),
        "thickness": float32(thickness),
    }
    return Launch(
        (n // 128,),
        (128,),
        arguments,
        lambda: {"fates": [fates_of(seed, particles, thickness) for seed in seeds.tolist()]},
    )
