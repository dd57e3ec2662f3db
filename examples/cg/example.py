"""Poisson's equation on the unit square, with a manufactured solution that is zero at the edges.

The solution is a cubic along each axis, for which the five-point formula has no error.
"""

import numpy as np

from examples.support.catalogue import Datasets, Figure, Parameters
from examples.support.lattices import compressed_rows, squarest_shape
from examples.support.pictures import show_grid

INPUT_PARAMETERS = {"n": 160**2}
TEST_CASES = {"uneven": {"n": 41 * 47, "tolerance": 1e-10}}
TOLERANCES = {"x": 1e-9, "iterations": 0.02}


def solution_and_source(n: int) -> tuple[np.ndarray, np.ndarray]:
    rows, columns = squarest_shape(n)
    y = np.arange(1, rows + 1)[:, None] / (rows + 1)
    x = np.arange(1, columns + 1) / (columns + 1)
    across, down = x * (1 - x) * (3 * x - 1), y - y**3
    return across * down, (18 * x - 8) * down + 6 * y * across


def make_input(parameters: Parameters) -> Datasets:
    rows, columns = shape = squarest_shape(parameters["n"])
    y, x = np.indices(shape)
    present = np.stack([y > 0, x > 0, x >= 0, x < columns - 1, y < rows - 1], axis=-1)
    first, neighbours = compressed_rows(present, [-columns, -1, 0, 1, columns])
    across, down = (columns + 1.0) ** 2, (rows + 1.0) ** 2
    stencil = np.array([-down, -across, 2 * (across + down), -across, -down])
    return {
        "first": first,
        "columns": neighbours,
        "values": np.broadcast_to(stencil, present.shape)[present],
        "b": solution_and_source(parameters["n"])[1].ravel(),
    }


def check(parameters: Parameters, given: Datasets, result: Datasets) -> None:
    solution, _ = solution_and_source(parameters["n"])
    np.testing.assert_allclose(result["x"], solution.ravel(), rtol=0, atol=1e-10)
    # The classical bound. Steepest descent would need tens of times as many.
    root_of_condition = 2 * (max(solution.shape) + 1) / np.pi
    bound = root_of_condition / 2 * np.log(2 * root_of_condition / parameters["tolerance"])
    assert 0 < result["iterations"] <= bound


def draw(figure: Figure, given: Datasets, result: Datasets) -> None:
    shape = squarest_shape(len(result["x"]))
    source, solution = figure.subplots(1, 2)
    show_grid(source, given["b"][:].reshape(shape), "b")
    show_grid(solution, result["x"][:].reshape(shape), f"x, in {result['iterations'][()]} steps")
