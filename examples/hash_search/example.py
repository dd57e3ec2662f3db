"""The digests of a few keys, of which the largest is nine tenths of the way through the search."""

import hashlib

import numpy as np

from examples.support.catalogue import Datasets, Figure, Parameters

INPUT_PARAMETERS = {"count": 6, "batch": 1 << 19, "batches": 20}
TEST_CASES = {"uneven": {"count": 9, "batch": 128 * 23, "batches": 12}}


def secret_keys(parameters: Parameters) -> list[int]:
    fractions = [0.9, *np.random.default_rng(1).uniform(0, 0.9, parameters["count"] - 1)]
    return [int(part * (parameters["batch"] * parameters["batches"] - 1)) for part in fractions]


def make_input(parameters: Parameters) -> Datasets:
    digests = [hashlib.sha1(key.to_bytes(8, "big")).digest() for key in secret_keys(parameters)]
    return {"digests": np.array([np.frombuffer(digest, ">u4") for digest in digests], np.uint32)}


def check(parameters: Parameters, given: Datasets, result: Datasets) -> None:
    keys = secret_keys(parameters)
    np.testing.assert_array_equal(result["keys"], keys)
    assert result["tried"] == (max(keys) // parameters["batch"] + 1) * parameters["batch"]


def draw(figure: Figure, given: Datasets, result: Datasets) -> None:
    axes = figure.subplots()
    labels = [f"{words[0]:08x}{words[1]:08x}…" for words in given["digests"][:40]]
    keys = result["keys"][:40]
    axes.bar_label(axes.barh(labels, keys), [f" {key}" for key in keys])
    axes.axvline(result["tried"][()], color="black", linestyle=":")
    axes.set(title="The key of each digest, and where the search ended", xlabel="key")
