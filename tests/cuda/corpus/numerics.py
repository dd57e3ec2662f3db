"""The cases of numerics.cu."""

import math

import numpy as np
from numpy import float32, float64, int32

from tests.cuda.corpus.case import (
    Launch,
    Tolerance,
    blocks,
    case,
    zeros,
)


def rounded(exact, towards):
    """The float next to each double on the side of `towards`."""
    nearest = exact.astype("f4")
    is_past = nearest > exact if towards < 0 else nearest < exact
    return np.where(is_past, np.nextafter(nearest, float32(towards * np.inf)), nearest)


@case(
    "per item (i) { reads price[i], strike[i], years[i]  writes call[i], put[i] }",
    Tolerance(5e-6, "the kernel's polynomial stands for erf, and its floats round"),
)
def black_scholes(given):
    n, rate, volatility = given.size(500, 30_000_000), 0.02, 0.3
    price, strike = given.reals(n, low=5, high=30), given.reals(n, low=1, high=100)
    years = given.reals(n, low=0.25, high=10)

    def expected():
        below = np.vectorize(lambda d: (1 + math.erf(d / math.sqrt(2))) / 2)
        s, x, t = np.array([price, strike, years], "f8")
        spread, discounted = volatility * np.sqrt(t), x * np.exp(-rate * t)
        d1 = np.log(s / discounted) / spread + spread / 2
        call = s * below(d1) - discounted * below(d1 - spread)
        return {"call": call, "put": call - s + discounted}

    arguments = {
        "call": zeros("f4", n),
        "put": zeros("f4", n),
        "price": price,
        "strike": strike,
        "years": years,
    }
    arguments |= {"rate": float32(rate), "volatility": float32(volatility), "n": int32(n)}
    return Launch((blocks(n, 128),), (128,), arguments, expected)


@case(
    "per group (g) { reads price[g], strike[g]  overwrites value[g] }",
    Tolerance(2e-5, "__expf is approximate, and 127 levels round as floats"),
)
def binomial(given):
    n, jump, up, down = given.size(6, 40_000), 0.03125, 0.4921875, 0.5068359375
    price, strike = given.reals(n, low=20, high=30), given.reals(n, low=10, high=40)

    def expected():
        ups = np.arange(128)
        chances = [math.comb(127, k) * up**k * down ** (127 - k) for k in range(128)]
        payoffs = np.maximum(price[:, None] * np.exp(jump * (2 * ups - 127)) - strike[:, None], 0)
        return {"value": payoffs @ chances}

    arguments = {"price": price, "strike": strike, "value": zeros("f4", n), "jump": float32(jump)}
    return Launch((n,), (128,), arguments | {"up": float32(up), "down": float32(down)}, expected)


@case("per item (x, y) { writes counts[y, x] }")
def mandelbrot(given):
    # After so few steps, fusing moves no point of the small picture across the circle.
    n, most = given.size(50, 2560), given.size(40, 500)
    left, top, pixel = -2.05, -1.31, 2.6 / n

    def expected():
        row, column = np.indices((n, n))
        c = left + column * pixel + 1j * (top + row * pixel)
        z, counts = np.zeros_like(c), np.zeros((n, n), "i4")
        for _ in range(most):
            inside = abs(z) <= 2
            z[inside] = z[inside] ** 2 + c[inside]
            counts += inside
        return {"counts": counts}

    arguments = {
        "counts": zeros("i4", n, n),
        "n": int32(n),
        "left": float64(left),
        "top": float64(top),
    }
    arguments |= {"pixel": float64(pixel), "most": int32(most)}
    return Launch((blocks(n, 16),) * 2, (16, 16), arguments, expected)


@case(
    "per item (i) { reads places[i, *]  overwrites distance[i] }",
    Tolerance(1e-13, "sin, cos and asin may each be an ulp or two out"),
)
def haversine(given):
    n = given.size(384, 24 * 2**20)
    places = given.reals(n, 2, low=-1.5, high=1.5, dtype="f8")

    def expected():
        north, east = np.sin((places - [0.9, 0.1]) / 2).T
        chord = np.sqrt(north**2 + np.cos(0.9) * np.cos(places[:, 0]) * east**2)
        return {"distance": 12742 * np.arcsin(chord)}

    arguments = {
        "places": places,
        "distance": zeros("f8", n),
        "latitude": float64(0.9),
        "longitude": float64(0.1),
    }
    return Launch((n // 128,), (128,), arguments, expected)


@case("per item (i) { reads in[i, *]  overwrites lower[i, *], upper[i, *] }")
def intervals(given):
    n = given.size(384, 15 * 2**20)
    pairs = given.reals(n, 2, low=-50, high=50)

    def expected():
        a, b = pairs.astype("f8").T
        exact = np.stack([a + b, a * b, a / b, np.sqrt(abs(a))], 1)
        return {"lower": rounded(exact, -1), "upper": rounded(exact, 1)}

    arguments = {"in": pairs, "lower": zeros("f4", n, 4), "upper": zeros("f4", n, 4)}
    return Launch((n // 128,), (128,), arguments, expected)


@case("per item (i) { reads in[i]  overwrites whole[i, *], real[i, *] }")
def quantise(given):
    n = given.size(384, 15 * 2**20)
    d = given.reals(n, low=-1000, high=1000, dtype="f8")
    d[:7] = 0.5, 1.5, 2.5, -2.5, 0.3, -0.7, 512

    def expected():
        f = d.astype("f4").astype("f8")
        saturated = np.clip(np.trunc(f * 2**22), -(2**31), 2**31 - 1)
        scaled, away = np.trunc(d * 65536), np.copysign(np.floor(abs(f) + 0.5), f)
        return {
            "whole": np.stack([np.rint(f), np.floor(f), np.ceil(d), saturated], 1),
            "real": np.stack([rounded(d, -1), rounded(scaled, 1), np.clip(f, 0, 1), away], 1),
        }

    arguments = {"in": d, "whole": zeros("i4", n, 4), "real": zeros("f4", n, 4)}
    return Launch((n // 128,), (128,), arguments, expected)
