"""The cases of dense.cu."""

import numpy as np
from numpy import int32

from tests.cuda.corpus.case import (
    FUSING,
    ROUNDING,
    Launch,
    Struct,
    blocks,
    case,
    changed,
    zeros,
)


@case("per item (x, y) { reads a[y, *], b[*, x]  overwrites c[y, x] }", ROUNDING)
def matmul(given):
    n = given.size(64, 1280)
    a, b = given.reals(n, n, low=-1), given.reals(n, n, low=-1)
    arguments = {"a": a, "b": b, "c": zeros("f4", n, n), "n": int32(n)}
    return Launch((n // 16, n // 16), (16, 16), arguments, lambda: {"c": a.astype("f8") @ b})


@case("""per group (x, y) {
  reads in[32*y..<32*y+32, 32*x..<32*x+32]
  overwrites out[32*x..<32*x+32, 32*y..<32*y+32]
}""")
def transpose(given):
    width, height = given.size(100, 9000), given.size(75, 8200)
    a = given.reals(height, width)
    arguments = {
        "in": a,
        "out": zeros("f4", width, height),
        "width": int32(width),
        "height": int32(height),
    }
    return Launch((blocks(width, 32), blocks(height, 32)), (32, 8), arguments, lambda: {"out": a.T})


@case("per group (g) { reads in[g, *, *]  overwrites out[g, *, *] }", ROUNDING)
def lud_diagonal(given):
    n = given.size(7, 60_000)
    a = given.reals(n, 16, 16, low=-1) + 8 * np.eye(16, dtype="f4")

    def expected():
        m = a.astype("f8")
        for k in range(15):
            m[:, k + 1 :, k] /= m[:, k, k, None]
            m[:, k + 1 :, k + 1 :] -= m[:, k + 1 :, k, None] * m[:, None, k, k + 1 :]
        return {"out": m}

    return Launch((n,), (16,), {"in": a, "out": zeros("f4", n, 16, 16)}, expected)


@case("per item (x, y) { reads column[y, *], row[*, x]  writes m[y, x] }", ROUNDING)
def lud_internal(given):
    n = given.size(64, 6144)
    column, row, m = given.reals(n, 16), given.reals(16, n), given.reals(n, n)
    arguments = {"column": column, "row": row, "m": changed(m), "n": int32(n)}
    return Launch(
        (n // 16, n // 16), (16, 16), arguments, lambda: {"m": m - column.astype("f8") @ row}
    )


@case("per group (g) { reads first[g, *], second[g, *]  overwrites scores[g, *] }")
def needle(given):
    n, penalty = given.size(9, 80_000), 4
    first, second = (given.integers(n, 32, high=4, dtype="u1") for _ in range(2))

    def expected():
        table = np.zeros((33, 33, n), "i4")
        table[0] = table[:, 0] = -penalty * np.arange(33)[:, None]
        for y, x in np.ndindex(32, 32):
            paired = table[y, x] + np.where(first[:, y] == second[:, x], 5, -3)
            gap = np.maximum(table[y + 1, x], table[y, x + 1]) - penalty
            table[y + 1, x + 1] = np.maximum(paired, gap)
        return {"scores": table[32, 1:].T}

    arguments = {
        "first": first,
        "second": second,
        "scores": zeros("i4", n, 32),
        "penalty": int32(penalty),
    }
    return Launch((n,), (32,), arguments, expected)


@case("per item (i) { reads A.elements[*, i], x[*]  writes y[i] }", FUSING)
def vector_times_matrix(given):
    width, height = given.size(500, 300_000), given.size(13, 256)
    a, x = given.reals(height, width, dtype="f8"), given.reals(height, dtype="f8")
    matrix = Struct({"width": int32(width), "height": int32(height), "elements": a})
    arguments = {"A": matrix, "x": x, "y": zeros("f8", width)}
    return Launch((blocks(width, 128),), (128,), arguments, lambda: {"y": x @ a})
