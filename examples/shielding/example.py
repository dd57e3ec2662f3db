"""A wall that scatters more than it absorbs. There is no input."""

import numpy as np

from examples.support.catalogue import Datasets, Figure, Parameters

INPUT_PARAMETERS: Parameters = {}
TEST_CASES = {"uneven": {"neutrons": 200_003, "thickness": 3, "absorption": 0.2, "layers": 6}}


def make_input(parameters: Parameters) -> Datasets:
    return {}


def chances(thickness: float, absorption: float, layers: int) -> np.ndarray:
    """Of absorption in each layer, and then of getting through, from the transport equation."""
    edges = np.linspace(0, thickness, 50 * layers + 1)
    middles = (edges[1:] + edges[:-1]) / 2
    nodes, weights = np.polynomial.legendre.leggauss(32)
    # The chance that a neutron which scatters at a middle next collides beyond an edge.
    gaps = edges[:, None] - middles
    reaching = np.exp(-abs(gaps)[..., None] / ((nodes + 1) / 2)) @ weights / 4
    beyond = np.where(gaps > 0, reaching, 1 - reaching) * (1 - absorption)
    moves = beyond[:-1] - beyond[1:]
    collisions = np.linalg.solve(np.eye(len(middles)) - moves, -np.diff(np.exp(-edges)))
    absorbed = absorption * collisions.reshape(layers, -1).sum(axis=1)
    return np.append(absorbed, np.exp(-thickness) + beyond[-1] @ collisions)


def check(parameters: Parameters, given: Datasets, result: Datasets) -> None:
    neutrons = parameters["neutrons"]
    reflected, absorbed, transmitted, lost = result["fates"]
    assert (reflected + absorbed + transmitted, lost) == (neutrons, 0)
    assert result["absorbed"].sum() == absorbed
    wall = (parameters[name] for name in ("thickness", "absorption", "layers"))
    expected = neutrons * chances(*wall)
    counted = np.append(result["absorbed"], transmitted)
    np.testing.assert_array_less(abs(counted - expected), 4 * np.sqrt(expected))


def draw(figure: Figure, given: Datasets, result: Datasets) -> None:
    fates, depths = figure.subplots(1, 2)
    fates.bar(["reflected", "absorbed", "transmitted"], result["fates"][:3])
    fates.set(title="Fates", ylabel="neutrons")
    depths.stairs(result["absorbed"][:], fill=True)
    depths.set(title="Where they are absorbed", xlabel="layer", ylabel="neutrons")
