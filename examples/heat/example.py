"""A plate at room temperature, with a hot ring, a hot chequerboard and a cold bar."""

import numpy as np

from examples.support.catalogue import Datasets, Figure, Parameters
from examples.support.pictures import show_grid

INPUT_PARAMETERS = {"n": 1024}
TEST_CASES = {
    "uneven": {"n": 263, "steps": 25, "alpha": 0.2},
    "tiny": {"n": 5, "steps": 4, "alpha": 0.15},
}


def make_input(parameters: Parameters) -> Datasets:
    n = parameters["n"]
    y, x = (axis / n for axis in np.ogrid[:n, :n])
    u = 20 + np.random.default_rng(1).random((n, n), dtype=np.float32)
    u[abs(np.hypot(x - 0.33, y - 0.36) - 0.2) < 0.03] += 80
    squares = (np.floor(x * 12.5) + np.floor(y * 12.5)) % 2 == 0
    u[squares & (abs(x - 0.76) < 0.12) & (abs(y - 0.48) < 0.32)] += 70
    u[(abs(x - 0.33) < 0.22) & (abs(y - 0.8) < 0.04)] -= 19
    return {"u": u}


def check(parameters: Parameters, given: Datasets, result: Datasets) -> None:
    u = given["u"].astype(np.float64)
    for _ in range(parameters["steps"]):
        neighbours = u[:-2, 1:-1] + u[2:, 1:-1] + u[1:-1, :-2] + u[1:-1, 2:]
        u[1:-1, 1:-1] += parameters["alpha"] * (neighbours - 4 * u[1:-1, 1:-1])
    np.testing.assert_allclose(result["u"], u, rtol=1e-5)


def draw(figure: Figure, given: Datasets, result: Datasets) -> None:
    before, after = figure.subplots(1, 2)
    show_grid(before, given["u"], "Temperature at the start", cmap="inferno")
    low, high = before.images[0].get_clim()
    show_grid(after, result["u"], "Temperature at the end", cmap="inferno", vmin=low, vmax=high)
