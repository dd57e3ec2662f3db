"""The cases of grids.cu."""

import numpy as np
from numpy import float32, int32

from tests.cuda.corpus.case import (
    ROUNDING,
    Launch,
    blocks,
    case,
    zeros,
)


def neighbours(grid):
    """North, south, west and east. An edge is its own neighbour."""
    wide = np.pad(grid, 1, mode="edge")
    return wide[:-2, 1:-1], wide[2:, 1:-1], wide[1:-1, :-2], wide[1:-1, 2:]


@case("per item (x, y) { reads u[y-1..y+1, x-1..x+1]  writes next[y, x] }")
def jacobi(given):
    nx, ny = given.size(70, 6500), given.size(45, 6000)
    u = given.reals(ny, nx, dtype="f8")

    def expected():
        north, south, west, east = neighbours(u)
        return {"next": np.pad(0.25 * (west + east + north + south)[1:-1, 1:-1], 1)}

    arguments = {"u": u, "next": zeros("f8", ny, nx), "nx": int32(nx), "ny": int32(ny)}
    return Launch((blocks(nx, 32), blocks(ny, 8)), (32, 8), arguments, expected)


@case("per item (x, y) { reads u[*, y-1..y+1, x-1..x+1]  writes next[*, y, x] }", ROUNDING)
def stencil3d(given):
    nx, ny, nz = given.size(40, 1024), given.size(22, 512), given.size(9, 128)
    u = given.reals(nz, ny, nx)

    def expected():
        around = sum(np.roll(u.astype("f8"), by, axis) for by in (-1, 1) for axis in range(3))
        return {"next": np.pad((0.3 * around - 0.7 * u)[1:-1, 1:-1, 1:-1], 1)}

    arguments = {"c0": float32(0.7), "c1": float32(0.3), "u": u, "next": zeros("f4", nz, ny, nx)}
    arguments |= {"nx": int32(nx), "ny": int32(ny), "nz": int32(nz)}
    return Launch((blocks(nx, 32), blocks(ny, 4)), (32, 4), arguments, expected)


@case(
    """per group (gx, gy) {
  let side = 16 - 2 * steps
  let x = side * gx
  let y = side * gy
  reads power[y-steps..<y+side+steps, x-steps..<x+side+steps]
  reads before[y-steps..<y+side+steps, x-steps..<x+side+steps]
  overwrites after[y..<y+side, x..<x+side]
}""",
    ROUNDING,
)
def hotspot(given):
    n = given.size(50, 4096)
    power, before = given.reals(n, n), given.reals(n, n, low=60, high=100)

    def expected():
        heat = before.astype("f8")
        for _ in range(2):
            heat = heat + (power + (sum(neighbours(heat)) - 4 * heat) / 3 + (80 - heat) / 7) / 2.5
        return {"after": heat}

    arguments = {"steps": int32(2), "power": power, "before": before, "after": zeros("f4", n, n)}
    arguments |= {"n": int32(n), "capacity": float32(2.5), "r_side": float32(3), "r_up": float32(7)}
    return Launch((blocks(n, 12),) * 2, (16, 16), arguments, expected)


@case("per item (x, y) { reads image[y-1..y+1, x-1..x+1]  writes coefficient[y, x] }", ROUNDING)
def srad(given):
    n, q0 = given.size(50, 6000), 0.0625
    image = given.reals(n, n, low=1, high=2.7)

    def expected():
        slopes = np.array(neighbours(image.astype("f8"))) / image - 1
        laplacian = slopes.sum(0)
        q = ((slopes**2).sum(0) / 2 - laplacian**2 / 16) / (1 + laplacian / 4) ** 2
        return {"coefficient": np.clip(1 / (1 + (q - q0) / (q0 * (1 + q0))), 0, 1)}

    arguments = {"image": image, "coefficient": zeros("f4", n, n), "n": int32(n), "q0": float32(q0)}
    return Launch((blocks(n, 16),) * 2, (16, 16), arguments, expected)


@case("""per group (g) {
  let side = 128 - 2 * rows
  reads wall[*, side*g-rows..<side*g+side+rows]
  overwrites costs[side*g..<side*g+side]
}""")
def pathfinder(given):
    columns, rows = given.size(500, 4_000_000), 20
    wall = given.integers(rows, columns, high=10)

    def expected():
        costs = np.zeros(columns, "i4")
        for row in wall:
            wide = np.pad(costs, 1, mode="edge")
            costs = row + np.min([wide[:-2], costs, wide[2:]], axis=0)
        return {"costs": costs}

    arguments = {
        "wall": wall,
        "costs": zeros("i4", columns),
        "columns": int32(columns),
        "rows": int32(rows),
    }
    return Launch((blocks(columns, 128 - 2 * rows),), (128,), arguments, expected)


@case(
    "per item (x, y) { reads from[*, wrap(y-1..y+1), *], solid[y, x]  writes to[*, y, x] }",
    ROUNDING,
)
def lbm(given):
    n, omega = given.size(40, 2900), 1.25
    start = given.reals(9, n, n, low=0.1, high=0.2)
    solid = (given.integers(n, n, high=50, dtype="u1") == 0).astype("u1")

    def expected():
        ways = [(0, 0), (1, 0), (0, 1), (-1, 0), (0, -1), (1, 1), (-1, 1), (-1, -1), (1, -1)]
        f = np.array([np.roll(start[q], way, (1, 0)) for q, way in enumerate(ways)], "f8")
        u = np.tensordot(np.transpose(ways), f, 1) / f.sum(0)
        along = 3 * np.tensordot(ways, u, 1)
        weights = np.array([16, 4, 4, 4, 4, 1, 1, 1, 1])[:, None, None] / 36
        settled = weights * f.sum(0) * (1 + along + along**2 / 2 - 1.5 * (u**2).sum(0))
        bounced = f[[ways.index((-x, -y)) for x, y in ways]]
        return {"to": np.where(solid, bounced, f + omega * (settled - f))}

    arguments = {
        "from": start,
        "to": zeros("f4", 9, n, n),
        "solid": solid,
        "n": int32(n),
        "omega": float32(omega),
    }
    return Launch((blocks(n, 128), n), (128, 1), arguments, expected)


@case("per item (x, y) { reads in[y, x-8..x+8]  overwrites out[y, x] }", ROUNDING)
def convolve_rows(given):
    width, height = given.size(256, 8192), given.size(7, 6144)
    image, taps = given.reals(height, width), given.reals(17, low=-1)
    return Launch(
        (width // 128, height),
        (128, 1),
        {"in": image, "out": zeros("f4", height, width), "width": int32(width)},
        lambda: {"out": [np.convolve(row, taps.astype("f8"), "same") for row in image]},
        variables={"taps": taps},
    )


@case("per item (x, y) { reads image[y-1..y+1, x-1..x+1, *]  writes edges[y, x] }")
def sobel(given):
    width, height = given.size(70, 8000), given.size(30, 6000)
    image = given.integers(height, width, 4, low=100, high=200, dtype="u1")

    def expected():
        grey = image @ [77, 150, 29, 0] >> 8
        across, down = grey[:, 2:] - grey[:, :-2], grey[2:] - grey[:-2]
        across = across[:-2] + 2 * across[1:-1] + across[2:]
        down = down[:, :-2] + 2 * down[:, 1:-1] + down[:, 2:]
        return {"edges": np.pad(np.minimum(abs(across) + abs(down), 255), 1)}

    arguments = {
        "image": image,
        "edges": zeros("u1", height, width),
        "width": int32(width),
        "height": int32(height),
    }
    return Launch((blocks(width, 32), blocks(height, 8)), (32, 8), arguments, expected)
