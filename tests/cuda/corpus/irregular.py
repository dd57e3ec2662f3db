"""The cases of irregular.cu."""

import numpy as np
from numpy import int32

from tests.cuda.corpus.case import (
    ROUNDING,
    Launch,
    blocks,
    case,
    changed,
    zeros,
)


def sparse_rows(given, rows, longest):
    """Where each row starts, and the columns of all of them."""
    first = np.cumsum(np.pad(given.integers(rows, high=longest), (1, 0)), dtype="i4")
    return first, given.integers(int(first[-1]), high=rows)


@case("""per item (i) {
  reads level[*]
  if i < nodes { for e in first[i]..<first[i+1] { reads edges[e] } }
  scatters reached[*]
}""")
def bfs(given):
    nodes = given.size(500, 16_000_000)
    first, edges = sparse_rows(given, nodes, 9)
    level = given.integers(nodes, low=-1, high=3)

    def expected():
        ends = edges[np.repeat(level == 2, np.diff(first))]
        return {"reached": np.isin(np.arange(nodes), ends) & (level < 0)}

    arguments = {"first": first, "edges": edges, "level": level, "reached": zeros("u1", nodes)}
    arguments |= {"nodes": int32(nodes), "current": int32(2)}
    return Launch((blocks(nodes, 128),), (128,), arguments, expected)


@case(
    """per group (g) {
  for row in 4*g..<min(4*g+4, rows) {
    for k in first[row]..<first[row+1] { reads entries[k], x[columns[k]] }
    overwrites y[row]
  }
}""",
    ROUNDING,
)
def spmv(given):
    rows = given.size(50, 800_000)
    first, columns = sparse_rows(given, rows, 100)
    entries, x = given.reals(len(columns), low=-1), given.reals(rows)

    def expected():
        row_of = np.repeat(np.arange(rows), np.diff(first))
        return {"y": np.bincount(row_of, entries.astype("f8") * x[columns], rows)}

    arguments = {
        "rows": int32(rows),
        "first": first,
        "columns": columns,
        "entries": entries,
        "x": x,
    }
    return Launch((blocks(rows, 4),), (128,), arguments | {"y": zeros("f4", rows)}, expected)


@case("per group (g) { reads words[g, *]  reduces(+) bins[*] }")
def histogram(given):
    groups, each = given.size(6, 8192), given.size(300, 10_000)
    words = given.integers(groups, each, high=2**32, dtype="u4")
    return Launch(
        (groups,),
        (128,),
        {"words": words, "bins": zeros("u4", 256), "each": int32(each)},
        lambda: {"bins": np.bincount(words.view("u1").ravel(), minlength=256)},
    )


@case("per group (g) { reads in[g, *]  writes out[g, *], kept[g] }")
def compact(given):
    n = given.size(6, 400_000)
    values = given.integers(n, 128, low=-100, high=100)

    def expected():
        packed = np.take_along_axis(values, np.argsort(values <= 0, kind="stable"), 1)
        return {"out": np.maximum(packed, 0), "kept": (values > 0).sum(1)}

    arguments = {"in": values, "out": zeros("i4", n, 128), "kept": zeros("i4", n)}
    return Launch((n,), (128,), arguments, expected)


@case(
    "per item (i) { reads position[i], charge[i]  reduces(+) density[*] }",
    ROUNDING,
    is_unordered=True,
)
def deposit(given):
    n, cells = given.size(500, 16_000_000), given.size(40, 500_000)
    position, charge = given.reals(n, high=cells - 2), given.reals(n)

    def expected():
        shares = np.maximum(1 - abs(position - np.arange(cells, dtype="f8")[:, None]), 0)
        return {"density": shares @ charge}

    arguments = {
        "position": position,
        "charge": charge,
        "density": zeros("f4", cells),
        "n": int32(n),
    }
    return Launch((blocks(n, 128),), (128,), arguments, expected)


@case("""per item (i) {
  for e in i..<n by get_global_size(0) { reads edges[e, *], length[e] }
  reads distance[*]
  reduces(min) shorter[*]
}""")
def relax(given):
    n, nodes = given.size(1500, 24_000_000), given.size(300, 1_000_000)
    edges, length = given.integers(n, 2, high=nodes), given.integers(n, high=50)
    distance = given.integers(nodes, low=-100, high=1000)

    def expected():
        shorter = distance.copy()
        np.minimum.at(shorter, edges[:, 1], distance[edges[:, 0]] + length)
        return {"shorter": shorter}

    arguments = {
        "edges": edges,
        "length": length,
        "distance": distance,
        "shorter": changed(distance),
        "n": int32(n),
    }
    return Launch((given.size(4, 4096),), (128,), arguments, expected)
