"""A warm crystal: atoms near the sites of a cubic lattice, in no order."""

import math

import numpy as np

from examples.support.catalogue import Datasets, Figure, Parameters

INPUT_PARAMETERS = {"n": 8000}
TEST_CASES = {"uneven": {"n": 1201, "bins": 150}}


def make_input(parameters: Parameters) -> Datasets:
    n = parameters["n"]
    random = np.random.default_rng(1)
    side = math.ceil(n ** (1 / 3) - 1e-9)
    sites = np.column_stack(np.unravel_index(random.permutation(side**3)[:n], (side,) * 3))
    places = (sites + 0.5 + random.normal(0, 0.07, (n, 3))) / side % 1
    return {"atoms": np.column_stack([places, np.zeros(n)]).astype(np.float32)}


def check(parameters: Parameters, given: Datasets, result: Datasets) -> None:
    places = given["atoms"][:, :3].astype(np.float64)
    i, j = np.triu_indices(parameters["n"], 1)
    apart = places[i] - places[j]
    distances = np.sort(np.linalg.norm(apart - np.round(apart), axis=1))
    edges = np.arange(1, parameters["bins"] + 1) / (2 * parameters["bins"])
    # Only a pair within rounding of a bin's edge may fall on either side of it.
    fewest, most = (2 * np.searchsorted(distances, edges + slack) for slack in (-2e-7, 2e-7))
    within = np.cumsum(result["counts"])
    assert ((fewest <= within) & (within <= most)).all()


def draw(figure: Figure, given: Datasets, result: Datasets) -> None:
    counts, n = result["counts"][:], len(given["atoms"])
    edges = np.linspace(0, 0.5, len(counts) + 1)
    in_a_gas = n * (n - 1) * 4 / 3 * np.pi * np.diff(edges**3)
    panels = {"Pairs": counts, "Radial distribution function": counts / in_a_gas}
    for axes, (title, values) in zip(figure.subplots(1, 2), panels.items(), strict=True):
        axes.stairs(values, edges, fill=True)
        axes.set(title=title, xlabel="distance")
