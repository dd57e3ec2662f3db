"""A pulse of pressure above a layer in which sound is faster."""

import numpy as np

from examples.support.catalogue import Datasets, Figure, Parameters
from examples.support.pictures import show_grid

INPUT_PARAMETERS = {"nx": 128, "ny": 128, "nz": 128}
TEST_CASES = {
    "uneven": {"nx": 37, "ny": 30, "nz": 59, "steps": 12},
    # Five groups of one plane each, so a halo is deeper than a neighbour's share.
    "tiny": {"nx": 6, "ny": 3, "nz": 5, "steps": 5},
}


def make_input(parameters: Parameters) -> Datasets:
    nz, ny, nx = shape = parameters["nz"], parameters["ny"], parameters["nx"]
    z, y, x = np.ogrid[:nz, :ny, :nx]
    squared_distance = (x - nx / 2) ** 2 + (y - ny / 2) ** 2 + (z - 0.4 * nz) ** 2
    # Faint noise makes every cell matter, and keeps the far field out of slow subnormal numbers.
    p = np.exp(-squared_distance / 18) + 1e-5 * np.random.default_rng(1).random(shape)
    courant = np.broadcast_to(np.where(z > 0.55 * nz, 0.45, 0.3), shape)
    return {"p": p.astype(np.float32), "courant": courant.astype(np.float32)}


def check(parameters: Parameters, given: Datasets, result: Datasets) -> None:
    weights = {-2: -1 / 12, -1: 4 / 3, 0: -5 / 2, 1: 4 / 3, 2: -1 / 12}
    p = old = given["p"].astype(np.float64)
    for _ in range(parameters["steps"]):
        padded = np.pad(p, 2)
        laplacian = sum(
            weight * np.roll(padded, shift, axis)[2:-2, 2:-2, 2:-2]
            for axis in range(3)
            for shift, weight in weights.items()
        )
        p, old = 2 * p - old + given["courant"] ** 2 * laplacian, p
    np.testing.assert_allclose(result["p"], p, atol=1e-5)


def draw(figure: Figure, given: Datasets, result: Datasets) -> None:
    middle = result["p"].shape[1] // 2
    section = result["p"][:, middle, :]
    peak = abs(section).max()
    medium, wave = figure.subplots(1, 2)
    show_grid(medium, given["courant"][:, middle, :], "Speed of sound, in cells per step")
    show_grid(wave, section, f"Pressure at y = {middle}", cmap="RdBu_r", vmin=-peak, vmax=peak)
    for axes in (medium, wave):
        axes.set(xlabel="x", ylabel="z")
