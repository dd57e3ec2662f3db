"""Points along a spiral, so that each is near its neighbours and the next turns."""

import numpy as np

from examples.support.catalogue import Datasets, Figure, Parameters
from examples.support.pictures import MOST_PIXELS, show_grid

INPUT_PARAMETERS = {"n": 1024}
TEST_CASES = {"uneven": {"n": 16 * 17, "noise": 0.5}}


def make_input(parameters: Parameters) -> Datasets:
    angle = 2 * np.sqrt(np.arange(parameters["n"]))
    points = 0.2 * angle * np.array([np.cos(angle), np.sin(angle)])
    return {"points": points.T.astype(np.float32)}


def check(parameters: Parameters, given: Datasets, result: Datasets) -> None:
    points, identity = given["points"].astype(np.float64), np.eye(parameters["n"])
    a = 1 / (1 + ((points[:, None] - points) ** 2).sum(axis=2)) + parameters["noise"] * identity
    factors = result["factors"].astype(np.float64)
    np.testing.assert_allclose((np.tril(factors, -1) + identity) @ np.triu(factors), a, atol=2e-6)


def draw(figure: Figure, given: Datasets, result: Datasets) -> None:
    points, factors = figure.subplots(1, 2)
    points.scatter(*given["points"][:].T, c=np.arange(len(given["points"])), s=6)
    points.set(title="Points, coloured by row", aspect="equal")
    corner = abs(result["factors"][:MOST_PIXELS, :MOST_PIXELS])
    show_grid(factors, corner, "|L| and |U|, from the top left", norm="log", vmin=1e-6)
