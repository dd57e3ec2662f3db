"""The cases of particles.cu."""

import numpy as np
from numpy import float32, float64, int32

from tests.cuda.corpus.case import (
    FUSING,
    Launch,
    Struct,
    Tolerance,
    blocks,
    case,
    zeros,
)

LONG_SUM = Tolerance(2e-5, "hundreds of terms round as floats, through approximate functions")


@case("per item (i) { reads bodies[*, *]  overwrites forces[i, *] }", LONG_SUM)
def nbody(given):
    n = given.size(384, 32_768)
    bodies = given.reals(n, 4)

    def expected():
        apart = bodies[None, :, :3].astype("f8") - bodies[:, None, :3]
        strength = bodies[:, 3] * ((apart**2).sum(2) + 0.015625) ** -1.5
        return {"forces": np.pad((apart * strength[..., None]).sum(1), ((0, 0), (0, 1)))}

    arguments = {
        "bodies": bodies,
        "forces": zeros("f4", n, 4),
        "n": int32(n),
        "softening": float32(0.015625),
    }
    return Launch((n // 128,), (128,), arguments, expected, shared=128 * 16)


@case("per item (i) { reads x[i], y[i], z[i]  writes q[i, *] }", LONG_SUM)
def mri_q(given):
    n = given.size(400, 2_000_000)
    x, y, z = (given.reals(n, low=-1) for _ in range(3))
    samples = given.reals(128, 4, low=-2, high=2)

    def expected():
        q = np.exp(2j * np.pi * (np.array([x, y, z], "f8").T @ samples[:, :3].T)) @ samples[:, 3]
        return {"q": np.stack([q.real, q.imag], 1)}

    arguments = {"x": x, "y": y, "z": z, "q": zeros("f4", n, 2), "n": int32(n)}
    return Launch((blocks(n, 128),), (128,), arguments, expected, variables={"samples": samples})


@case("per item (x, y, z) { reads atoms[*, *]  overwrites potential[z, y, x] }", LONG_SUM)
def cutcp(given):
    n, count = given.size(16, 96), given.size(50, 600)
    spacing, cutoff2 = 8 / n, 9
    atoms = given.reals(count, 4, high=8) - float32([0, 0, 0, 4])

    def expected():
        points = np.moveaxis(np.indices((n, n, n))[::-1], 0, -1) * spacing
        r2 = ((points[..., None, :] - atoms[:, :3]) ** 2).sum(-1)
        return {"potential": (np.maximum(1 - r2 / cutoff2, 0) ** 2 / np.sqrt(r2)) @ atoms[:, 3]}

    arguments = {"atoms": atoms, "count": int32(count), "potential": zeros("f4", n, n, n)}
    arguments |= {"spacing": float32(spacing), "cutoff2": float32(cutoff2)}
    return Launch((n // 8, n // 4, n // 4), (8, 4, 4), arguments, expected)


@case("per item (i) { reads features[*, i], centres[*, *]  writes membership[i] }")
def kmeans(given):
    points, clusters, dimensions = given.size(500, 2_000_000), 16, 18
    # Whole numbers, so that no rounding can change which centre is nearest.
    features = given.integers(dimensions, points, high=200).astype("f4")
    centres = given.integers(clusters, dimensions, high=200).astype("f4")
    arguments = {"features": features, "centres": centres, "membership": zeros("i4", points)}
    arguments |= {
        "points": int32(points),
        "clusters": int32(clusters),
        "dimensions": int32(dimensions),
    }
    return Launch(
        (blocks(points, 128),),
        (128,),
        arguments,
        lambda: {"membership": ((features - centres[..., None]) ** 2).sum(1).argmin(0)},
    )


@case("per item (i) { reads start[i, *]  overwrites energy[i] }", FUSING)
def oscillate(given):
    n, steps, signs = given.size(384, 2**23), 50, (1, -2, 3)
    start = given.reals(n, 2)
    spring = {
        "steps": np.int8(steps),
        "stiffness": float64(1.7),
        "rest": (float32(0.5), float32(0.25)),
    }
    spring["signs"] = tuple(map(np.int16, signs))

    def expected():
        x, v = (start - float32([0.5, 0.25])).astype("f8").T
        for step in range(steps):
            v = v - 0.125 * (1.7 * x + signs[step % 3])
            x = x + 0.125 * v
        return {"energy": 0.5 * (v * v + 1.7 * x * x)}

    arguments = {
        "spring": Struct(spring),
        "start": start,
        "energy": zeros("f8", n),
        "dt": float32(0.125),
    }
    return Launch((n // 128,), (128,), arguments, expected)
