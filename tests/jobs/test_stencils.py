"""Random stencils, shapes and rank counts, against the same kernels on one device."""

import random
from dataclasses import dataclass

import numpy as np
import pytest

import one_device
from harness import (
    assert_same_bits,
    build_text,
    read_datasets,
    run,
    set_options,
    sweep,
    write_datasets,
)
from modes import CPU, MODES

AXES = "xyz"


@dataclass
class Stencil:
    name: str
    taps: list
    local: tuple
    split: str
    transposed: bool

    @property
    def axes(self):
        return AXES[: len(self.local)]

    @property
    def ids(self):
        """The axis that each dimension of the launch runs along."""
        return self.axes[::-1] if self.transposed else self.axes

    def kernel(self):
        def flat(tap):
            index = "0"
            for axis, offset in reversed(list(zip(self.axes, tap, strict=True))):
                index = f"({index}) * n{axis} + {axis} + {offset}"
            return index

        def inside(tap):
            pairs = zip(self.axes, tap, strict=True)
            return " && ".join(f"{a} + {o} >= 0 && {a} + {o} < n{a}" for a, o in pairs)

        here = [0] * len(self.axes)
        ids = "".join(f"const int {a} = get_global_id({d});" for d, a in enumerate(self.ids))
        terms = "".join(
            f"if ({inside(tap)}) total += {0.37 + k / 7:.3f}f * src[{flat(tap)}];\n"
            for k, tap in enumerate(self.taps)
        )
        return f"""kernel void {self.name}(global const float* src, global float* dst,
                                          int nx, int ny, int nz) {{
            {ids} if (!({inside(here)})) return;
            float total = 0.25f; {terms} dst[{flat(here)}] = total / {len(self.taps)}; }}\n"""

    def declarations(self):
        def index(tap):
            return ", ".join(f"{a} + {o}" for a, o in zip(self.axes[::-1], tap[::-1], strict=True))

        shape = ", ".join(f"n{axis}" for axis in self.axes[::-1])
        return f"""buffer float {self.name}_a[{shape}], {self.name}_b[{shape}]
            kernel {self.name} per item ({", ".join(self.ids)}) {{
              reads {", ".join(f"src[{index(tap)}]" for tap in self.taps)}
              overwrites dst[{", ".join(self.axes[::-1])}]
              {self.split} }}\n"""

    def statements(self):
        over = ", ".join(f"round_up(n{a}, {n})" for a, n in zip(self.ids, self.local, strict=True))
        local = ", ".join(map(str, self.local))
        a, b = f"{self.name}_a", f"{self.name}_b"
        return f"""load {a}
            for step in 0..<steps {{
              {self.name}({a}, {b}, nx, ny, nz) over ({over}) local ({local})
              swap {a}, {b} }}
            store {a}\n"""


def random_stencil(roll, name, dimensions):
    reach = roll.choice([1, 1, 2, 5])
    taps = [[roll.randint(-reach, reach) for _ in range(dimensions)] for _ in range(6)]
    local = tuple(roll.choice([1, 1, 2, 4]) for _ in range(dimensions))
    cut = roll.sample(AXES[:dimensions], roll.randint(1, dimensions))
    split = roll.choice(["", "split " + ", ".join(cut), "split " + ", ".join(AXES[:dimensions])])
    return Stencil(name, taps, local, split, roll.random() < 0.3)


ROLL = random.Random(2)
STENCILS = [random_stencil(ROLL, f"s{i}", d) for i, d in enumerate([1, 1, 2, 2, 2, 2, 3, 3, 3, 3])]
KERNELS = "".join(stencil.kernel() for stencil in STENCILS)
SPEC = (
    'source "job.cl" param int nx param int ny param int nz param int steps\n'
    + "".join(stencil.declarations() for stencil in STENCILS)
    + f"run {{ {''.join(stencil.statements() for stencil in STENCILS)} }}"
)


@pytest.mark.parametrize("seed", sweep(range(6), range(6, 12)))
def test_random_stencils_match_one_device(seed):
    roll = random.Random(seed)
    ranks = [4, 2, 3, 2, 7, 3, 6, 4, 1, 1, 5, 2][seed]
    sizes = {f"n{axis}": roll.randint(1, roll.choice([5, 40, 70])) for axis in AXES}
    steps = roll.randint(1, 9)
    values = np.random.default_rng(seed)
    given = {
        f"{s.name}_a": values.random([sizes[f"n{a}"] for a in s.axes[::-1]], np.float32)
        for s in STENCILS
    }
    write_datasets("in.h5", **given)
    options = [*set_options(sizes | {"steps": steps}), "--input", "in.h5", "--strict", *CPU]
    mode = MODES[seed % len(MODES)]
    report = run(build_text(SPEC, KERNELS), ranks, *options, env=mode).succeeded().report
    devices = mode.get("POCL_DEVICES", "pthread").count("pthread")
    assert [len(rank["devices"]) for rank in report["per_rank"]] == [devices] * ranks

    result = read_datasets("job.h5")
    for stencil in STENCILS:
        a = given[f"{stencil.name}_a"]
        b = np.zeros_like(a)
        over = [
            -(-sizes[f"n{x}"] // n) * n for x, n in zip(stencil.ids, stencil.local, strict=True)
        ]
        for _ in range(steps):
            arguments = [a, b, *map(np.int32, sizes.values())]
            one_device.launch(KERNELS, stencil.name, arguments, over, stencil.local)
            a, b = b, a
        assert_same_bits(result[f"{stencil.name}_a"], a)
