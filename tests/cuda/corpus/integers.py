"""The cases of integers.cu."""

import numpy as np
from numpy import int32, uint32

from tests.cuda.corpus.case import (
    Launch,
    case,
    zeros,
)

WORD, LONG, WIDE = 2**32 - 1, 2**64 - 1, 2**128 - 1
ONE_TO_ONE = "per item (i) { reads seeds[i, *]  overwrites out[i, *] }"


def signed(word):
    return (word & WORD ^ 2**31) - 2**31


def each_wide(step, rows):
    """Applies `step` to each row, taken as one little-endian number."""
    results = (step(int.from_bytes(row.tobytes(), "little")).to_bytes(16, "little") for row in rows)
    return np.frombuffer(b"".join(results), rows.dtype).reshape(rows.shape)


@case("per item (i) { reads keys[i]  overwrites slots[i] }")
def hash_keys(given):
    n, table, rounds = given.size(384, 2**23), 3_000_000_019, 30
    keys = given.integers(n, high=2**32, dtype="u4")

    def slot(key):
        state = key * 0x9E3779B1
        for turn in range(rounds):
            product = (state ^ 0xA0761D6478BD642F) * (0xE7037ED1A0B428DB + turn)
            state = product & LONG ^ product >> 64
            state = (state << 23 | state >> 41) & LONG
        return ((state & WORD) * table >> 32) + state % 1000003

    arguments = {
        "keys": keys,
        "slots": zeros("u4", n),
        "table": uint32(table),
        "rounds": int32(rounds),
    }
    return Launch((n // 128,), (128,), arguments, lambda: {"slots": [*map(slot, keys.tolist())]})


@case("per item (i) { reads in[i]  overwrites out[i] }")
def twiddle(given):
    n, rounds = given.size(384, 2**23), 25
    words = given.integers(n, high=2**32, dtype="u4")
    words[:2] = 0, WORD

    def twiddled(x):
        for turn in range(rounds):
            swapped = x >> 24 | turn << 8 | (x >> 8 & 255) << 16 | (x & 255) << 24
            shifted = (swapped << 32 | int(f"{x:032b}"[::-1], 2)) << (x & 31) >> 32
            x = shifted + x.bit_count() * (32 - (x >> 9).bit_length()) + (x & -x).bit_length()
            x = (x ^ (signed(x << 5) >> 20) + (signed(x) * -77777 >> 32)) & WORD
        return x

    arguments = {"in": words, "out": zeros("u4", n), "rounds": int32(rounds)}
    return Launch((n // 128,), (128,), arguments, lambda: {"out": [*map(twiddled, words.tolist())]})


@case(ONE_TO_ONE)
def fibonacci128(given):
    n, steps = given.size(384, 2**22), 301
    seeds = given.integers(n, 4, high=2**32, dtype="u4")

    def last(a):
        b = 2**96 - 1
        for _ in range(steps):
            a, b = b, a + b & WIDE
        return b

    arguments = {"seeds": seeds, "out": zeros("u4", n, 4), "steps": int32(steps)}
    return Launch((n // 128,), (128,), arguments, lambda: {"out": each_wide(last, seeds)})


@case(ONE_TO_ONE)
def lcg128(given):
    n, steps = given.size(384, 2**22), 70
    seeds = given.integers(n, 2, high=2**64, dtype="u8")

    def last(state):
        for _ in range(steps):
            state = state * 0x2360ED051FC65DA44385DF649FCCF645 + 0xFFFFFFFFFFFFFFF1 & WIDE
        return state

    arguments = {"seeds": seeds, "out": zeros("u8", n, 2), "steps": int32(steps)}
    return Launch((n // 128,), (128,), arguments, lambda: {"out": each_wide(last, seeds)})
