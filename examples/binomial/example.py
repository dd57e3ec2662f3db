"""Calls with a strike of 100, and random spots, lives and volatilities."""

import numpy as np

from examples.support.catalogue import Datasets, Figure, Parameters
from examples.support.formulas import black_scholes_call

INPUT_PARAMETERS = {"n": 4096}
TEST_CASES = {"uneven": {"n": 53, "steps": 400, "rate": 0.03}}


def make_input(parameters: Parameters) -> Datasets:
    least, most = [50, 100, 0.1, 0.1], [150, 100, 2, 0.4]
    options = np.random.default_rng(1).uniform(least, most, (parameters["n"], 4))
    return {"options": options.astype(np.float32)}


def check(parameters: Parameters, given: Datasets, result: Datasets) -> None:
    spot, strike, years, volatility = given["options"].astype(np.float64).T
    exact = black_scholes_call(spot, strike, years, volatility, parameters["rate"])
    # A tree's own error is about strike * volatility * sqrt(years) / (10 * steps).
    np.testing.assert_allclose(result["prices"], exact, rtol=0, atol=7 / parameters["steps"])


def draw(figure: Figure, given: Datasets, result: Datasets) -> None:
    spot, _, years, volatility = given["options"][:20000].T
    axes = figure.subplots()
    dots = axes.scatter(spot, result["prices"][:20000], c=volatility * np.sqrt(years), s=4)
    axes.set(title="Prices of calls", xlabel="spot", ylabel="price")
    figure.colorbar(dots, label="volatility over the option's life")
