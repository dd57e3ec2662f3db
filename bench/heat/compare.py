"""Times dcl's heat program against the hand-written one. It needs only mpirun, NumPy and h5py."""

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import h5py
import numpy as np

# Both programs share out the cores themselves, so mpirun must not bind them.
MPIRUN_DEFAULTS = {
    "OMPI_ALLOW_RUN_AS_ROOT": "1",
    "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
    "OMPI_MCA_rmaps_base_oversubscribe": "1",
    "OMPI_MCA_hwloc_base_binding_policy": "none",
}

# Each variant's options for mpirun, and for the hand-written program.
VARIANTS: dict[str, tuple[list[str], list[str]]] = {
    "overlap": ([], []),
    "no-overlap": ([], ["--no-overlap"]),
    "overlap-yield": (["--mca", "mpi_yield_when_idle", "1"], []),
    "basic": ([], ["--basic", "--no-overlap"]),
    "basic-overlap": ([], ["--basic"]),
}


@dataclass(frozen=True)
class Programs:
    """Runs either program in `folder`, and returns the seconds that it reports."""

    dcl: str
    by_hand: str
    ranks: int
    devices: str
    folder: Path

    def mpirun(self, *command: object) -> str:
        words = ["mpirun", "-n", str(self.ranks), *map(str, command), "--devices", self.devices]
        env = {**MPIRUN_DEFAULTS, **os.environ}
        done = subprocess.run(words, env=env, capture_output=True, text=True, check=False)
        if done.returncode != 0:
            sys.exit(f"{' '.join(words)} failed:\n{done.stderr}")
        return done.stdout

    def run_dcl(self, n: int, steps: int, keep: bool = False) -> float:
        report = self.folder / "report.json"
        sizes = ["--set", f"n={n}", "--set", f"steps={steps}", "--set", f"keep={int(keep)}"]
        files = ["--output", self.folder / "dcl.h5", "--report", report]
        self.mpirun(self.dcl, *sizes, *files, "--quiet")
        return float(json.loads(report.read_text())["seconds"])

    def run_by_hand(self, variant: str, n: int, steps: int, keep: bool = False) -> float:
        for_mpirun, switches = VARIANTS[variant]
        output = ["--output", self.folder / "by_hand.raw"] if keep else []
        sizes = ["--n", n, "--steps", steps]
        return float(self.mpirun(*for_mpirun, self.by_hand, *sizes, *switches, *output).split()[-1])

    def variants(self) -> list[str]:
        """Those that can differ here. One rank has no halos to overlap."""
        names = ["no-overlap"] if self.ranks == 1 else ["overlap", "no-overlap"]
        if self.devices == "cpu":
            names += ["basic"] if self.ranks == 1 else ["overlap-yield", "basic", "basic-overlap"]
        return names

    def differing_variants(self, variants: list[str]) -> list[str]:
        """Those whose bits are not dcl's, on a plate that does not divide evenly."""
        n, steps = 67 * self.ranks + 2, 75
        self.run_dcl(n, steps, keep=True)
        with h5py.File(self.folder / "dcl.h5") as file:
            expected = np.asarray(file["u"]).tobytes()
        differing = []
        for variant in variants:
            self.run_by_hand(variant, n, steps, keep=True)
            if (self.folder / "by_hand.raw").read_bytes() != expected:
                differing.append(variant)
        return differing


@dataclass(frozen=True)
class Timing:
    whole: float
    per_step: float


def measure(run: Callable[[int], float], steps: int) -> Timing:
    """A short run is taken from a long one, which leaves out what only the first steps cost."""
    few = max(steps // 10, 1)
    short, whole = run(few), run(steps)
    return Timing(whole, (whole - short) / (steps - few))


def fastest_variant(programs: Programs, variants: list[str], n: int, steps: int) -> str:
    """The first round also fills the driver's cache of compiled kernels."""
    seconds = dict.fromkeys(variants, float("inf"))
    for _ in range(2 if len(variants) > 1 else 1):
        for variant in variants:
            seconds[variant] = min(seconds[variant], programs.run_by_hand(variant, n, steps))
    for variant in variants:
        print(f"  by hand, {variant:14}{seconds[variant]:10.4f} s", flush=True)
    return min(variants, key=seconds.__getitem__)


def show(label: str, values: list[float], digits: int) -> None:
    middle, least, most = statistics.median(values), min(values), max(values)
    print(f"{label:34}{middle:12.{digits}f}  ({least:.{digits}f} to {most:.{digits}f})")


def compare(programs: Programs, variant: str, n: int, steps: int, repeats: int) -> None:
    runs: dict[str, Callable[[int], float]] = {
        "hand": partial(programs.run_by_hand, variant, n),
        "dcl": partial(programs.run_dcl, n),
    }
    timings: dict[str, list[Timing]] = {name: [] for name in runs}
    programs.run_dcl(n, max(steps // 10, 1))
    for repeat in range(repeats):
        # Each goes first in turn, so that a machine that warms up favours neither.
        for name in sorted(runs, reverse=repeat % 2 == 1):
            timings[name].append(measure(runs[name], steps))

    pairs = list(zip(timings["hand"], timings["dcl"], strict=True))
    print(f"Median and range of {repeats} repeats, against '{variant}':")
    show("by hand, µs per step", [1e6 * hand.per_step for hand, _ in pairs], 2)
    show("dcl, µs per step", [1e6 * dcl.per_step for _, dcl in pairs], 2)
    show("dcl - by hand, µs per step", [1e6 * (d.per_step - h.per_step) for h, d in pairs], 2)
    show("dcl's speed / by hand, per step", [h.per_step / d.per_step for h, d in pairs], 3)
    show("dcl's speed / by hand, whole run", [h.whole / d.whole for h, d in pairs], 3)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("dcl_program", help="built from heat_bench.dcl")
    parser.add_argument("by_hand_program", help="heat_by_hand")
    parser.add_argument("--ranks", type=int, default=2)
    parser.add_argument("--n", type=int, default=4096, help="cells along a side")
    parser.add_argument("--steps", type=int, default=200)
    parser.add_argument("--devices", choices=["cpu", "gpu"], default="cpu")
    parser.add_argument("--repeats", type=int, default=5)
    parser.add_argument("--variant", choices=VARIANTS, help="the baseline; default: the fastest")
    given = parser.parse_args()
    if given.steps < 2 or given.repeats < 1:
        parser.error("it takes at least two steps and one repeat")

    with tempfile.TemporaryDirectory() as folder:
        programs = Programs(
            given.dcl_program, given.by_hand_program, given.ranks, given.devices, Path(folder)
        )
        print(f"heat, {given.n}² for {given.steps} steps, {given.ranks} {given.devices} ranks")
        variants = [given.variant] if given.variant else programs.variants()
        variant = fastest_variant(programs, variants, given.n, given.steps)
        if programs.differing_variants([variant]):
            sys.exit("error: the two programs give different bits")
        print("Both programs give the same bits on a small plate.", flush=True)
        compare(programs, variant, given.n, given.steps, given.repeats)


if __name__ == "__main__":
    main()
