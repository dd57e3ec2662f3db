"""Compares outputs of chain.dcl that are named STEPS-ROUNDS-SALT.h5 with the right results."""

import sys
from pathlib import Path

import h5py
import numpy as np

from tests.slurm.chain import expected

for path in map(Path, sys.argv[1:]):
    with h5py.File(path) as file:
        np.testing.assert_array_equal(file["u"], expected(*map(int, path.stem.split("-"))))
    print(f"ok: {path.name} has the right result")
