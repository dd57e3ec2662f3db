"""Sites that crowd towards the middle of a square, and queries spread evenly over it."""

import numpy as np

from examples.support.catalogue import Datasets, Figure, Parameters

INPUT_PARAMETERS = {"m": 2000, "n": 200000}
TEST_CASES = {"uneven": {"m": 301, "n": 2903}}


def make_input(parameters: Parameters) -> Datasets:
    random = np.random.default_rng(1)
    return {
        "sites": random.normal(0.5, 0.17, (parameters["m"], 2)).astype(np.float32),
        "queries": random.random((parameters["n"], 2), dtype=np.float32),
    }


def check(parameters: Parameters, given: Datasets, result: Datasets) -> None:
    apart = given["queries"].astype(np.float64)[:, None] - given["sites"]
    distance = np.linalg.norm(apart, axis=2)
    chosen = distance[np.arange(parameters["n"]), result["nearest"]]
    np.testing.assert_allclose(chosen, distance.min(axis=1), rtol=1e-6)


def draw(figure: Figure, given: Datasets, result: Datasets) -> None:
    sites, cells = figure.subplots(1, 2)
    sites.scatter(*given["sites"][:200000].T, s=2, color="black", linewidths=0)
    colours = result["nearest"][:200000] % 20
    cells.scatter(*given["queries"][:200000].T, c=colours, cmap="tab20", s=2, linewidths=0)
    for axes, title in ((sites, "Sites"), (cells, "Queries, coloured by their nearest site")):
        axes.set(title=title, xlim=(0, 1), ylim=(0, 1), aspect="equal")
