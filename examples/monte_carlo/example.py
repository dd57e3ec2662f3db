"""Calls at strikes from half the spot to one and a half times it. There is no input."""

import numpy as np

from examples.support.catalogue import Datasets, Figure, Parameters
from examples.support.formulas import black_scholes_call

INPUT_PARAMETERS: Parameters = {}
TEST_CASES = {
    "uneven": {
        "paths": 128 * 401,
        "steps": 3,
        "strikes": 4,
        "spot": 80,
        "years": 1.5,
        "volatility": 0.2,
        "rate": 0.05,
    }
}
TOLERANCES = {"price": 1e-13}


def make_input(parameters: Parameters) -> Datasets:
    return {}


def check(parameters: Parameters, given: Datasets, result: Datasets) -> None:
    spot, years, volatility = (parameters[name] for name in ("spot", "years", "volatility"))
    strikes = spot * (0.5 + (np.arange(parameters["strikes"]) + 0.5) / parameters["strikes"])
    np.testing.assert_allclose(result["strike"], strikes)
    exact = black_scholes_call(spot, strikes, years, volatility, parameters["rate"])
    # A payoff varies no more than the asset does.
    standard_error = spot * np.sqrt(np.expm1(volatility**2 * years) / parameters["paths"])
    np.testing.assert_allclose(result["price"], exact, rtol=0, atol=3 * standard_error)


def draw(figure: Figure, given: Datasets, result: Datasets) -> None:
    axes = figure.subplots()
    axes.plot(result["strike"][:], result["price"][:], "o-")
    axes.set(title="Prices of calls", xlabel="strike", ylabel="price")
