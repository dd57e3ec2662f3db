"""sum, min and max against exact arithmetic."""

import math
from fractions import Fraction

import numpy as np
import pytest

from harness import build_text, read_datasets, run, write_datasets
from modes import COPIED

N = 60_011
TYPES = {"double": "f8", "float": "f4", "half": "f2", "long": "i8", "uchar": "u1"}
KERNELS = """
kernel void touch(global void* a) {}
"""


def cases():
    roll = np.random.default_rng(5)
    wide = roll.normal(size=N) * 2.0 ** roll.integers(-1070, 1000, N)
    cancelling = np.concatenate([wide[: N // 2], [5e-324], -wide[: N // 2]])
    halfway = np.zeros(N)
    halfway[[7, N // 2, N - 9]] = 1, 2.0**-53, 2.0**-900

    def ones_with(*special):
        values = np.ones(N)
        values[np.linspace(50, N - 50, len(special), dtype=int)] = special
        return values

    doubles = [roll.normal(size=N), wide, cancelling, halfway, -halfway, np.full(N, 1e308)]
    doubles += [np.resize([1.7e308, 1.7e308, -1.7e308, -1.7e308], N), ones_with(-np.inf)]
    doubles += [ones_with(np.inf, -np.inf), ones_with(np.nan), ones_with(3, -np.nan)]
    return {
        "double": doubles,
        "float": [roll.random(N), roll.normal(size=N) * 2.0 ** roll.integers(-149, 120, N)],
        "half": [roll.normal(size=N)],
        "long": [
            np.resize([2**63 - 1, 2**63 - 1, -(2**63), -(2**63) + 5], N - 3).tolist() + [0] * 3
        ],
        "uchar": [roll.integers(3, 256, N)],
    }


CASES = {name: np.array(rows, TYPES[name]) for name, rows in cases().items()}

# The launch puts the values on the devices. Before it, they are summed as they come from the file.
SPEC = (
    'source "job.cl" kernel touch per item (i) { writes a[i] }\n'
    + "".join(f"buffer {name} {name}s[{N}]\n" for name in TYPES)
    + "run {\n"
    + "".join(
        f"""for row in 0..<{len(rows)} {{
              load {name}s as "{name}{{row}}"
              for pass in 0..1 {{
                var {"double" if TYPES[name][0] == "f" else "long"} value = sum({name}s)
                append value as "{name}"
                value = min({name}s)  append value as "{name}"
                value = max({name}s)  append value as "{name}"
                touch({name}s) over (round_up({N}, 64)) local (64)
              }} }}\n"""
        for name, rows in CASES.items()
    )
    + "}"
)


def exact_sum(values):
    if values.dtype.kind != "f":
        return sum(values.tolist())
    if not np.isfinite(values).all():
        return sum(values[~np.isfinite(values)].tolist())
    total = sum(map(Fraction, values.tolist()))
    return float(total) if abs(total) < 2**1024 else math.inf


@pytest.mark.parametrize(("ranks", "mode"), [(1, {}), (3, COPIED)])
def test_sums_are_exact_and_rounded_once(ranks, mode):
    given = {f"{name}{i}": row for name, rows in CASES.items() for i, row in enumerate(rows)}
    write_datasets("in.h5", **given)
    run(build_text(SPEC, KERNELS), ranks, "--input", "in.h5", env=mode).succeeded()
    for name, result in read_datasets("job.h5").items():
        expected = [[exact_sum(row), row.min().item(), row.max().item()] * 2 for row in CASES[name]]
        np.testing.assert_array_equal(result, np.ravel(expected), err_msg=name)
