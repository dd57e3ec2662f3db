"""The input and the right result of chain.dcl."""

import numpy as np


def start(n):
    return np.arange(n, dtype=np.uint32) ** 2


START = start(64)


def states(steps, rounds, salt, n):
    """The cells after each step."""
    # The rounds of a linear congruence make one linear congruence.
    factor, term, modulus = 1664525, 1013904223, 2**32
    scale = pow(factor, rounds, modulus)
    shift = term * ((pow(factor, rounds, modulus * (factor - 1)) - 1) // (factor - 1)) % modulus
    cells = start(n)
    for _ in range(steps):
        taken_in = np.concatenate([np.uint32([salt]), np.uint32(3) * cells[:-1]])
        cells = (cells + taken_in) * np.uint32(scale) + np.uint32(shift)
        yield cells


def expected(steps=3, rounds=1, salt=1):
    return [START, *states(steps, rounds, salt, START.size)][-1]
