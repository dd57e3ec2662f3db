"""Two matrices whose product is the sum of k plane waves: a random landscape."""

import numpy as np

from examples.support.catalogue import Datasets, Figure, Parameters
from examples.support.pictures import show_grid

INPUT_PARAMETERS = {"m": 768, "k": 512, "n": 1024}
TEST_CASES = {
    "uneven": {"m": 203, "k": 77, "n": 150, "tile": 16},
    "tiny": {"m": 11, "k": 19, "n": 9, "tile": 8},
}


def make_input(parameters: Parameters) -> Datasets:
    m, k, n = parameters["m"], parameters["k"], parameters["n"]
    random = np.random.default_rng(1)

    def waves(length: int) -> np.ndarray:
        phase = np.outer(random.normal(0, 25, k), np.linspace(0, 1, length))
        return np.cos(phase + random.uniform(0, 2 * np.pi, (k, 1))).astype(np.float32)

    return {"a": waves(m).T, "b": waves(n)}


def check(parameters: Parameters, given: Datasets, result: Datasets) -> None:
    product = given["a"].astype(np.float64) @ given["b"].astype(np.float64)
    np.testing.assert_allclose(result["c"], product, atol=1e-6 * parameters["k"])


def draw(figure: Figure, given: Datasets, result: Datasets) -> None:
    panels = figure.subplot_mosaic("acc;bcc")
    show_grid(panels["a"], given["a"], "a", cmap="RdBu_r")
    show_grid(panels["b"], given["b"], "b", cmap="RdBu_r")
    show_grid(panels["c"], result["c"], "c = a b", cmap="RdBu_r")
