"""Closed forms that more than one example is checked against."""

import math

import numpy as np

Numbers = np.ndarray | float


def black_scholes_call(
    spot: Numbers, strike: Numbers, years: Numbers, volatility: Numbers, rate: float
) -> np.ndarray:
    below = np.vectorize(lambda x: math.erfc(-x / math.sqrt(2)) / 2)
    spread = volatility * np.sqrt(years)
    discounted = strike * np.exp(-rate * years)
    middle = np.log(spot / discounted) / spread
    return spot * below(middle + spread / 2) - discounted * below(middle - spread / 2)
