"""A floor plan of blocks, of which a few draw much power."""

import numpy as np

from examples.support.catalogue import Datasets, Figure, Parameters
from examples.support.pictures import show_grid

INPUT_PARAMETERS = {"rows": 384, "columns": 512}
TEST_CASES = {
    "uneven": {
        "rows": 173,
        "columns": 67,
        "steps": 20,
        "depth": 3,
        "conduction": 0.2,
        "cooling": 0.01,
        "heating": 0.5,
        "ambient": 40,
    }
}


def make_input(parameters: Parameters) -> Datasets:
    rows, columns = parameters["rows"], parameters["columns"]
    blocks = np.random.default_rng(1).random((9, 12), dtype=np.float32) ** 4
    y, x = np.ogrid[:rows, :columns]
    return {"power": 0.05 + 2 * blocks[y * 9 // rows, x * 12 // columns]}


def check(parameters: Parameters, given: Datasets, result: Datasets) -> None:
    rise = np.zeros(given["power"].shape)
    for _ in range(parameters["steps"]):
        padded = np.pad(rise, 1, mode="edge")
        around = padded[:-2, 1:-1] + padded[2:, 1:-1] + padded[1:-1, :-2] + padded[1:-1, 2:]
        rise += parameters["conduction"] * (around - 4 * rise) - parameters["cooling"] * rise
        rise += parameters["heating"] * given["power"]
    np.testing.assert_allclose(result["temperature"], parameters["ambient"] + rise, rtol=2e-6)


def draw(figure: Figure, given: Datasets, result: Datasets) -> None:
    power, temperature = figure.subplots(1, 2)
    show_grid(power, given["power"], "Power")
    show_grid(temperature, result["temperature"], "Temperature", cmap="inferno")
