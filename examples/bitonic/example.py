"""A kernel makes the keys, so there is no input."""

import numpy as np

from examples.support.catalogue import Datasets, Figure, Parameters

INPUT_PARAMETERS: Parameters = {}
TEST_CASES = {"uneven": {"bits": 14, "seed": 5}}


def make_input(parameters: Parameters) -> Datasets:
    return {}


def check(parameters: Parameters, given: Datasets, result: Datasets) -> None:
    keys = np.arange(1 << parameters["bits"], dtype=np.uint64) + parameters["seed"]
    for _ in range(3):
        keys = (keys ^ keys >> 15) * 0x9E3779B1 % 2**32
    np.testing.assert_array_equal(result["sorted"], np.sort(keys))


def draw(figure: Figure, given: Datasets, result: Datasets) -> None:
    keys = result["sorted"]
    every = len(keys) // 4096 + 1
    whole, start = figure.subplots(1, 2)
    whole.plot(np.arange(0, len(keys), every), keys[::every])
    whole.set(title="The sorted keys", xlabel="place", ylabel="key")
    start.plot(keys[:100], ".")
    start.set(title="The first hundred", xlabel="place")
