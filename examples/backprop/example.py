"""Points inside and outside a shape with three petals, and a network with random weights."""

import numpy as np

from examples.support.catalogue import Datasets, Figure, Parameters

INPUT_PARAMETERS = {"n": 8192, "hidden": 64}
TEST_CASES = {"uneven": {"n": 7411, "hidden": 13, "epochs": 5, "rate": 0.5}}


def make_input(parameters: Parameters) -> Datasets:
    random = np.random.default_rng(1)
    x, y = points = random.uniform(-1, 1, (2, parameters["n"]))
    inside = np.hypot(x, y) < 0.68 + 0.22 * np.cos(3 * np.arctan2(y, x))
    units = random.normal(0, [4, 4, 2.5, 0.01], (parameters["hidden"], 4))
    datasets = {"points": points.T, "targets": inside, "units": units}
    return {name: values.astype(np.float32) for name, values in datasets.items()}


def check(parameters: Parameters, given: Datasets, result: Datasets) -> None:
    """Takes the gradient from the loss alone, by complex steps, with no back-propagation."""
    inputs = np.column_stack([given["points"], np.ones(parameters["n"])])

    def logits(units: np.ndarray) -> np.ndarray:
        z = inputs @ units[:, :3].T
        return (z / np.sqrt(1 + z * z)) @ units[:, 3]

    def loss(units: np.ndarray) -> complex:
        sums = logits(units)
        return np.mean(np.log(1 + np.exp(sums)) - given["targets"] * sums)

    units = given["units"].astype(np.float64)
    nudges = np.eye(units.size).reshape(-1, *units.shape)
    for _ in range(parameters["epochs"]):
        gradient = [loss(units + 1e-20j * nudge).imag * 1e20 for nudge in nudges]
        units -= parameters["rate"] * np.reshape(gradient, units.shape)
    np.testing.assert_allclose(result["units"], units, atol=5e-6)
    np.testing.assert_allclose(result["outputs"], 1 / (1 + np.exp(-logits(units))), atol=5e-6)


def draw(figure: Figure, given: Datasets, result: Datasets) -> None:
    panels = {"Targets": given["targets"], "What the network has learnt": result["outputs"]}
    for axes, (title, values) in zip(figure.subplots(1, 2), panels.items(), strict=True):
        axes.scatter(*given["points"][:50000].T, c=values[:50000], s=6, vmin=0, vmax=1)
        axes.set(title=title, aspect="equal")
