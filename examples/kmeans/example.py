"""Round clouds of points, and first centres that are placed at random."""

import numpy as np

from examples.support.catalogue import Datasets, Figure, Parameters

INPUT_PARAMETERS = {"n": 200000, "k": 32}
TEST_CASES = {"uneven": {"n": 15013, "k": 11, "rounds": 4}}


def make_input(parameters: Parameters) -> Datasets:
    n, k = parameters["n"], parameters["k"]
    random = np.random.default_rng(1)
    # The clouds lie near one plane, so that a picture of it tells them apart.
    clouds, centres = random.uniform(0, [1, 1, 0.1, 0.1], (2, k, 4)).astype(np.float32)
    scatter = 0.03 * random.standard_normal((n, 4), dtype=np.float32)
    return {"points": clouds[random.integers(k, size=n)] + scatter, "centres": centres}


def check(parameters: Parameters, given: Datasets, result: Datasets) -> None:
    points, centres = given["points"].astype(np.float64), given["centres"].astype(np.float64)
    for _ in range(parameters["rounds"]):
        labels = ((points[:, None] - centres) ** 2).sum(axis=2).argmin(axis=1)
        for label in np.unique(labels):
            centres[label] = points[labels == label].mean(axis=0)
    # Rounding may put a point that is half-way between two centres in either cluster.
    assert (result["labels"] != labels).sum() <= 3
    np.testing.assert_allclose(result["centres"], centres, atol=2e-4)


def draw(figure: Figure, given: Datasets, result: Datasets) -> None:
    points = given["points"][:50000, :2].T
    before, after = figure.subplots(1, 2)
    before.scatter(*points, color="silver", s=1, linewidths=0)
    after.scatter(*points, c=result["labels"][:50000] % 20, cmap="tab20", s=1, linewidths=0)
    for axes, source, title in ((before, given, "At the start"), (after, result, "At the end")):
        axes.scatter(*source["centres"][:, :2].T, color="black", marker="+")
        axes.set(title=title, aspect="equal")
