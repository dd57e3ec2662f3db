"""Two disc galaxies that pass close to each other."""

import numpy as np

from examples.support.catalogue import Datasets, Figure, Parameters

INPUT_PARAMETERS = {"n": 2048}
TEST_CASES = {
    "uneven": {"n": 709, "steps": 6, "dt": 0.04, "softening": 0.1},
    "tiny": {"n": 70, "steps": 5, "dt": 0.02, "softening": 0.2},
}


def make_input(parameters: Parameters) -> Datasets:
    """Even bodies form one galaxy and odd bodies the other. Bodies 0 and 1 are their cores."""
    n = parameters["n"]
    random = np.random.default_rng(1)
    is_core = np.arange(n) < 2
    side = np.where(np.arange(n) % 2 == 0, 1, -1)
    radius = random.uniform(0.25, 1.1, n)
    # Points of the plane are complex numbers.
    direction = np.where(is_core, 0, np.exp(2j * np.pi * random.random(n)))
    place = side * (2 + 0j) + radius * direction
    motion = side * (-0.33 + 0.33j) + 1j * direction / np.sqrt(radius)
    mass = np.where(is_core, 1, 0.04 / n)
    position = np.column_stack([place.real, place.imag, random.normal(0, 0.02, n), mass])
    velocity = np.column_stack([motion.real, motion.imag, np.zeros((n, 2))])
    return {"position": position.astype(np.float32), "velocity": velocity.astype(np.float32)}


def check(parameters: Parameters, given: Datasets, result: Datasets) -> None:
    position = given["position"].astype(np.float64)
    velocity = given["velocity"].astype(np.float64)
    for _ in range(parameters["steps"]):
        apart = position[None, :, :3] - position[:, None, :3]
        strength = position[:, 3] / ((apart**2).sum(axis=2) + parameters["softening"] ** 2) ** 1.5
        velocity[:, :3] += parameters["dt"] * np.einsum("ij,ijk->ik", strength, apart)
        position += parameters["dt"] * velocity
    np.testing.assert_allclose(result["position"], position, atol=1e-5)
    np.testing.assert_allclose(result["velocity"], velocity, atol=1e-5)


def draw(figure: Figure, given: Datasets, result: Datasets) -> None:
    moments = {"At the start": given["position"][:], "At the end": result["position"][:]}
    reach = 1.2 * max(np.percentile(abs(bodies[:, :2]), 97) for bodies in moments.values())
    for axes, (title, bodies) in zip(figure.subplots(1, 2), moments.items(), strict=True):
        axes.scatter(*bodies[0::2, :2].T, s=2, color="gold", linewidths=0)
        axes.scatter(*bodies[1::2, :2].T, s=2, color="deepskyblue", linewidths=0)
        axes.set(title=title, xlim=(-reach, reach), ylim=(-reach, reach))
        axes.set(aspect="equal", facecolor="black")
