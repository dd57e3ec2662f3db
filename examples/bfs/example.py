"""The streets of a town: a grid in which many are closed, with open ones along two sides."""

from collections import deque

import numpy as np

from examples.support.catalogue import Datasets, Figure, Parameters
from examples.support.lattices import compressed_rows, squarest_shape
from examples.support.pictures import show_grid

INPUT_PARAMETERS = {"n": 262144}
TEST_CASES = {"uneven": {"n": 59 * 67, "origin": 31}}


def make_input(parameters: Parameters) -> Datasets:
    rows, columns = squarest_shape(parameters["n"])
    east, south = np.random.default_rng(1).random((2, rows, columns), dtype=np.float32) < 0.53
    east[0], south[:, 0] = True, True
    east[:, -1], south[-1] = False, False
    present = np.stack([np.roll(south, 1, 0), np.roll(east, 1, 1), east, south], axis=-1)
    first, neighbours = compressed_rows(present, [-columns, -1, 1, columns])
    return {"first": first, "neighbours": neighbours}


def check(parameters: Parameters, given: Datasets, result: Datasets) -> None:
    levels = np.full(parameters["n"], -1)
    levels[parameters["origin"]] = 0
    waiting = deque([parameters["origin"]])
    while waiting:
        v = waiting.popleft()
        for neighbour in given["neighbours"][given["first"][v] : given["first"][v + 1]]:
            if levels[neighbour] < 0:
                levels[neighbour] = levels[v] + 1
                waiting.append(neighbour)
    np.testing.assert_array_equal(result["levels"], levels)


def draw(figure: Figure, given: Datasets, result: Datasets) -> None:
    levels = result["levels"][:]
    town, sizes = figure.subplots(1, 2)
    grid = np.ma.masked_less(levels.reshape(squarest_shape(len(levels))), 0)
    show_grid(town, grid, "Steps from the origin", cmap="turbo", interpolation="nearest")
    sizes.plot(np.bincount(levels[levels >= 0]))
    sizes.set(title="Vertices at each level", xlabel="level")
