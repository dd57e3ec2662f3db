"""The whole set. There is no input."""

import numpy as np

from examples.support.catalogue import Datasets, Figure, Parameters
from examples.support.pictures import show_grid

INPUT_PARAMETERS: Parameters = {}
TEST_CASES = {
    "uneven": {
        "width": 150,
        "height": 131,
        "limit": 60,
        "centre_x": -0.7,
        "centre_y": 0.2,
        "span": 3,
        "bands": 8,
    }
}


def make_input(parameters: Parameters) -> Datasets:
    return {}


def check(parameters: Parameters, given: Datasets, result: Datasets) -> None:
    width, height = parameters["width"], parameters["height"]
    y, x = np.ogrid[:height, :width]
    offset = x - (width - 1) / 2 + 1j * (y - (height - 1) / 2)
    c = parameters["centre_x"] + 1j * parameters["centre_y"] + offset * parameters["span"] / width
    z = np.zeros_like(c)
    counts = np.zeros(c.shape, int)
    for _ in range(parameters["limit"]):
        bound = abs(z) <= 2
        counts += bound
        z[bound] = z[bound] ** 2 + c[bound]
    # Orbits at the set's edge are chaotic, so a few end differently in float and in double.
    assert (result["counts"] != counts).mean() < 0.002
    in_main_cardioid = abs(1 - np.sqrt(1 - 4 * c)) < 1
    assert (result["counts"][in_main_cardioid] == parameters["limit"]).all()


def draw(figure: Figure, given: Datasets, result: Datasets) -> None:
    image, cost = figure.subplots(1, 2, width_ratios=[3, 1])
    counts = result["counts"]
    show_grid(image, counts, "Iterations until escape", cmap="magma_r", norm="log")
    rows = np.arange(counts.shape[0])[:: counts.shape[0] // 1024 + 1]
    cost.plot([counts[row].mean() for row in rows], rows)
    cost.set(title="Mean of each row", ylim=(counts.shape[0], 0))
