"""The applications that the power model is fitted to, and those that it is judged on."""

from bench.examples.sizes import SIZES
from examples.support import catalogue

Runs = list[tuple[str, catalogue.Parameters]]

SECOND_SIZES: dict[str, catalogue.Parameters] = {
    "backprop": {"n": 1 << 22, "hidden": 64, "epochs": 1000, "rate": 0.1},
    "binomial": {"n": 1 << 20, "steps": 256},
    "cg": {"n": 2048**2},
    "heat": {"n": 8192, "steps": 4000},
    "hotspot": {"rows": 6144, "columns": 6144, "steps": 4000},
    "mandelbrot": {"width": 8192, "height": 8192, "limit": 500},
}

# The split knows nothing of them: in alphabetical order, every second OpenCL example is held out.
GROUPS: dict[str, Runs] = {
    "fitted": [(name, SIZES[name].gpu) for name in catalogue.names()[0::2]]
    + list(SECOND_SIZES.items()),
    "held_out": [(name, SIZES[name].gpu) for name in catalogue.names()[1::2]],
    "held_out_cuda": [
        ("moments", {"n": 8192, "length": 4000}),
        ("shielding", {"neutrons": 1 << 26}),
        ("wave", {"n": 6144, "steps": 3000}),
    ],
}
