"""The cases of collectives.cu."""

import numpy as np
from numpy import int32, uint32

from tests.cuda.corpus.case import (
    ROUNDING,
    Launch,
    blocks,
    case,
    zeros,
)

ROW_TO_ROW = "per group (g) { reads in[g, *]  overwrites out[g, *] }"
ROW_TO_SUM = "per group (g) { reads in[g, *]  overwrites sums[g] }"


@case(ROW_TO_SUM, ROUNDING)
def reduce_shuffle(given):
    n, each = given.size(6, 250_000), 500
    values = given.reals(n, each)
    arguments = {"in": values, "sums": zeros("f4", n), "each": int32(each)}
    return Launch((n,), (128,), arguments, lambda: {"sums": values.sum(1, dtype="f8")})


@case(ROW_TO_SUM)
def reduce_volatile(given):
    n = given.size(6, 400_000)
    values = given.integers(n, 256, low=-1000, high=1000)
    return Launch(
        (n,), (128,), {"in": values, "sums": zeros("i4", n)}, lambda: {"sums": values.sum(1)}
    )


@case("per group (g) { reads in[g, *]  overwrites out[g] }")
def reduce_template(given):
    n = given.size(6, 400_000)
    values = given.reals(n, 128, low=-1, dtype="f8")
    return Launch(
        (n,), (64,), {"in": values, "out": zeros("f8", n)}, lambda: {"out": values.max(1)}
    )


@case(
    "per group (g) { reads a[128*g..<128*g+128], b[128*g..<128*g+128]  overwrites dots[g] }",
    ROUNDING,
)
def reduce_dynamic(given):
    n = given.size(700, 45_000_000)
    a, b, groups = given.reals(n), given.reals(n), blocks(n, 128)
    return Launch(
        (groups,),
        (128,),
        {"a": a, "b": b, "dots": zeros("f4", groups), "n": uint32(n)},
        lambda: {"dots": np.add.reduceat(a.astype("f8") * b, range(0, n, 128))},
        shared=128 * 4,
    )


@case(ROW_TO_ROW)
def scan_tree(given):
    n = given.size(6, 160_000)
    values = given.integers(n, 256, high=10_000, dtype="u4")
    arguments = {"in": values, "out": zeros("u4", n, 256)}
    return Launch(
        (n,), (128,), arguments, lambda: {"out": values.cumsum(1) - values}, shared=264 * 4
    )


@case("per group (g) { reads in[g, *, *]  overwrites out[g, *, *] }")
def scan_warp(given):
    n = given.size(6, 320_000)
    values = given.integers(n, 4, 32, low=-(2**50), high=2**50, dtype="i8")
    arguments = {"in": values, "out": zeros("i8", n, 4, 32)}
    return Launch((n,), (128,), arguments, lambda: {"out": values.cumsum(2)})


@case(ROW_TO_ROW)
def bitonic(given):
    n = given.size(6, 80_000)
    keys = given.integers(n, 256, high=2**32, dtype="u4")
    return Launch(
        (n,), (128,), {"in": keys, "out": zeros("u4", n, 256)}, lambda: {"out": np.sort(keys)}
    )


@case("per item (i) { reads in[i]  writes out[i] }")
def differences(given):
    n = given.size(700, 60_000_001)
    values = given.integers(n, high=10_000)
    return Launch(
        (blocks(n, 128),),
        (128,),
        {"in": values, "out": zeros("i4", n), "n": int32(n)},
        lambda: {"out": values - np.roll(values, 1) * (np.arange(n) % 128 > 0)},
    )
