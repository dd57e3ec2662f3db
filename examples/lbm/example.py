"""A Taylor-Green vortex, which keeps its shape and decays at a known rate.

Its axis is tilted, so that the flow varies along x, y and z.
"""

import numpy as np

from examples.support.catalogue import Datasets, Figure, Parameters
from examples.support.pictures import show_grid

INPUT_PARAMETERS = {"nx": 64, "ny": 64, "nz": 64}
TEST_CASES = {"uneven": {"nx": 30, "ny": 35, "nz": 37, "steps": 60, "viscosity": 1 / 8}}

SPEED = 0.02


def wave_vectors(parameters: Parameters) -> tuple[np.ndarray, np.ndarray]:
    """Two at right angles, each of which fits the box."""
    kx, ky, kz = (2 * np.pi / parameters[name] for name in ("nx", "ny", "nz"))
    return np.array([kx, ky, 0]), np.array([0, 0, kz])


def make_input(parameters: Parameters) -> Datasets:
    j, k = wave_vectors(parameters)
    z, y, x = np.ogrid[: parameters["nz"], : parameters["ny"], : parameters["nx"]]
    a, b = (j[0] * x + j[1] * y)[..., None], (k[2] * z)[..., None]
    stream = SPEED / np.sqrt(j @ j + k @ k)
    ratio = np.sqrt((k @ k) / (j @ j))
    velocity = stream * (np.cos(a) * np.sin(b) * j * ratio - np.sin(a) * np.cos(b) * k / ratio)
    pressure = -(stream**2) / 4 * ((k @ k) * np.cos(2 * a) + (j @ j) * np.cos(2 * b))
    return {"flow": np.concatenate([velocity, 1 + 3 * pressure], axis=-1, dtype=np.float32)}


def check(parameters: Parameters, given: Datasets, result: Datasets) -> None:
    j, k = wave_vectors(parameters)
    rate = parameters["viscosity"] * (j @ j + k @ k)
    decayed = given["flow"][..., :3] * np.exp(-rate * parameters["steps"])
    # The method's own error is of second order in the cell size.
    np.testing.assert_allclose(result["flow"][..., :3], decayed, atol=0.015 * abs(decayed).max())
    np.testing.assert_allclose(result["flow"][..., 3].mean(dtype=np.float64), 1, rtol=1e-5)


def draw(figure: Figure, given: Datasets, result: Datasets) -> None:
    moments = {"Speed at y = 0, at the start": given, "At the end": result}
    for axes, (title, source) in zip(figure.subplots(1, 2), moments.items(), strict=True):
        velocity = source["flow"][:, 0, :, :3]
        show_grid(axes, np.linalg.norm(velocity, axis=-1), title, vmin=0, vmax=SPEED)
        z, x = (np.arange(extent) + 0.5 for extent in velocity.shape[:2])
        axes.streamplot(x, z, velocity[..., 0], velocity[..., 2], color="white", linewidth=0.5)
        axes.set(xlabel="x", ylabel="z")
