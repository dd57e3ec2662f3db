"""The input and the right result of chain.dcl."""

import numpy as np

START = np.arange(64, dtype=np.uint32) ** 2


def expected(steps=3, rounds=1, salt=1):
    # The rounds of a linear congruence make one linear congruence.
    factor, term, modulus = 1664525, 1013904223, 2**32
    scale = pow(factor, rounds, modulus)
    shift = term * ((pow(factor, rounds, modulus * (factor - 1)) - 1) // (factor - 1))
    cells = [int(cell) for cell in START]
    for _ in range(steps):
        taken_in = [salt] + [3 * cell for cell in cells[:-1]]
        cells = [((a + b) * scale + shift) % modulus for a, b in zip(cells, taken_in, strict=True)]
    return np.array(cells, dtype=np.uint32)
