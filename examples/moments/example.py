"""Counts of photons at pixels that grow brighter, whose variance should equal their mean."""

import numpy as np

from examples.support.catalogue import Datasets, Figure, Parameters

INPUT_PARAMETERS = {"n": 2048, "length": 4000}
TEST_CASES = {"uneven": {"n": 101, "length": 1003, "warps": 3}}


def make_input(parameters: Parameters) -> Datasets:
    shape = parameters["n"], parameters["length"]
    brightness = np.linspace(1, 100, shape[0])[:, None]
    return {"samples": np.random.default_rng(1).poisson(brightness, shape).astype(np.float32)}


def check(parameters: Parameters, given: Datasets, result: Datasets) -> None:
    samples = given["samples"].astype(np.float64)
    np.testing.assert_allclose(result["mean"], samples.mean(axis=1), rtol=1e-13)
    np.testing.assert_allclose(result["variance"], samples.var(axis=1), rtol=1e-13)


def draw(figure: Figure, given: Datasets, result: Datasets) -> None:
    axes = figure.subplots()
    axes.plot(result["mean"][:], result["variance"][:], ".", markersize=3)
    axes.set(title="Each pixel's counts", xlabel="mean", ylabel="variance")
