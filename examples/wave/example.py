"""A membrane that is plucked in two places."""

import numpy as np

from examples.support.catalogue import Datasets, Figure, Parameters
from examples.support.pictures import show_grid

INPUT_PARAMETERS = {"n": 1024}
TEST_CASES = {"uneven": {"n": 263, "steps": 20, "courant": 0.5}}


def make_input(parameters: Parameters) -> Datasets:
    n = parameters["n"]
    y, x = (axis / n for axis in np.ogrid[:n, :n])
    bumps = [np.exp(-4000 * ((x - a) ** 2 + (y - b) ** 2)) for a, b in ((0.2, 0.35), (0.55, 0.65))]
    return {"u": (bumps[0] - bumps[1]).astype(np.float32)}


def check(parameters: Parameters, given: Datasets, result: Datasets) -> None:
    u = before = given["u"].astype(np.float64)
    weights = np.array([-1, 16, -30, 16, -1]) / 12
    for _ in range(parameters["steps"]):
        along_x, along_y = (np.apply_along_axis(np.convolve, a, u, weights, "same") for a in (1, 0))
        u, before = 2 * u - before + parameters["courant"] ** 2 * (along_x + along_y), u
    np.testing.assert_allclose(result["u"], u, rtol=0, atol=1e-4)


def draw(figure: Figure, given: Datasets, result: Datasets) -> None:
    before, after = figure.subplots(1, 2)
    show_grid(before, given["u"], "Height at the start", cmap="RdBu_r")
    show_grid(after, result["u"], "Height at the end", cmap="RdBu_r")
