"""Compares outputs of chain.dcl that are named STEPS-ROUNDS-SALT-N-EVERY.h5 with the right ones."""

import sys
from pathlib import Path

import h5py
import numpy as np

from tests.slurm.chain import states

for path in map(Path, sys.argv[1:]):
    *parameters, every = map(int, path.stem.split("-"))
    right = list(states(*parameters))
    with h5py.File(path) as file:
        np.testing.assert_array_equal(file["u"], right[-1])
        np.testing.assert_array_equal(file["frames"], right[::every])
    print(f"ok: {path.name} has the right result and {len(right[::every])} right frames")
