"""Times a dcl program against a baseline, in turns. It needs only mpirun, NumPy and h5py."""

import argparse
import json
import os
import shlex
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import ClassVar

import h5py
import numpy as np

from bench.link.emulated import MPIRUN_DEFAULTS, Link, emulated_link

ROOT = Path(__file__).resolve().parent.parent

# A variant's words before the baseline, and its options for it.
Variant = tuple[list[str], list[str]]
YIELDING = ["env", "OMPI_MCA_mpi_yield_when_idle=1"]


@dataclass(frozen=True)
class Programs:
    """Runs either program in `folder`, and returns the seconds that it reports.

    A subclass describes one benchmark. Its spec has the parameters `n`, `steps` and `keep`.
    """

    dcl: str
    baseline: str
    ranks: int
    devices: str
    folder: Path
    link: Link | None = None
    dcl_options: Sequence[str] = ()
    # The kernel files that the baseline builds.
    sources: Sequence[Path] = ()
    # For every variant of the baseline.
    switches: Sequence[str] = ()

    BASELINE_NAME: ClassVar[str] = "by hand"
    VARIANTS: ClassVar[dict[str, Variant]]
    # What the spec stores, which is what the baseline writes.
    DATASET: ClassVar[str] = "u"
    AGREEMENT: ClassVar[str] = "the same bits"

    def variants(self) -> list[str]:
        """Those that can differ here."""
        return list(self.VARIANTS)

    def small_case(self) -> tuple[int, int]:
        """The size and the steps at which results are compared."""
        raise NotImplementedError

    def agrees(self, written: bytes, expected: np.ndarray) -> bool:
        return written == expected.tobytes()

    def job_options(self, n: int, steps: int, keep: bool) -> list[object]:
        return ["--set", f"n={n}", "--set", f"steps={steps}", "--set", f"keep={int(keep)}"]

    def baseline_options(self, n: int) -> list[object]:
        return [word for source in self.sources for word in ("--source", source)]

    def mpirun(self, *command: object) -> str:
        job = [*map(str, command), "--devices", self.devices]
        words = ["mpirun", "-n", str(self.ranks), *job]
        if self.link is not None:
            words = self.link.command(self.ranks, job)
        env = {**MPIRUN_DEFAULTS, **os.environ}
        done = subprocess.run(words, env=env, capture_output=True, text=True, check=False)
        if done.returncode != 0:
            sys.exit(f"{' '.join(words)} failed:\n{done.stderr}")
        return done.stdout

    def run_dcl(self, n: int, steps: int, keep: bool = False) -> float:
        report = self.folder / "report.json"
        files = ["--output", self.folder / "dcl.h5", "--report", report, "--quiet"]
        self.mpirun(self.dcl, *self.job_options(n, steps, keep), *files, *self.dcl_options)
        return float(json.loads(report.read_text())["seconds"])

    def run_baseline(self, variant: str, n: int, steps: int, keep: bool = False) -> float:
        before, switches = self.VARIANTS[variant]
        output = ["--output", self.folder / "baseline.raw"] if keep else []
        options = ["--n", n, "--steps", steps, *self.baseline_options(n), *switches, *output]
        return float(self.mpirun(*before, self.baseline, *options, *self.switches).split()[-1])

    def differing_variants(self, variants: list[str]) -> list[str]:
        """Those whose results are not dcl's."""
        n, steps = self.small_case()
        self.run_dcl(n, steps, keep=True)
        with h5py.File(self.folder / "dcl.h5") as file:
            expected = np.asarray(file[self.DATASET])
        differing = []
        for variant in variants:
            self.run_baseline(variant, n, steps, keep=True)
            written = self.folder / "baseline.raw"
            if not self.agrees(written.read_bytes(), expected):
                differing.append(variant)
            written.unlink()
        return differing


@dataclass(frozen=True)
class Timing:
    whole: float
    per_step: float


def few_of(steps: int) -> int:
    return max(steps // 10, 1)


def measure(run: Callable[[int], float], steps: int) -> Timing:
    """A short run is taken from a long one, which leaves out what only the first steps cost."""
    few = few_of(steps)
    short, whole = run(few), run(steps)
    return Timing(whole, (whole - short) / (steps - few))


def fastest_variant(programs: Programs, variants: list[str], n: int, steps: int) -> str:
    """The first short run also fills the driver's cache. Hopeless variants get no long one."""
    few = few_of(steps)
    rounds = 2 if len(variants) > 1 else 1
    short = {v: min(programs.run_baseline(v, n, few) for _ in range(rounds)) for v in variants}
    hopeful = [variant for variant in variants if short[variant] < 2 * min(short.values())]
    long = {v: programs.run_baseline(v, n, steps) for v in hopeful if len(hopeful) > 1}
    for variant in variants:
        seconds, count = (long[variant], steps) if variant in long else (short[variant], few)
        print(f"  {variant:28}{seconds:10.4f} s for {count} steps", flush=True)
    return min(hopeful, key=lambda variant: long.get(variant, 0))


def show(label: str, values: list[float], digits: int) -> None:
    middle, least, most = statistics.median(values), min(values), max(values)
    print(f"{label:36}{middle:12.{digits}f}  ({least:.{digits}f} to {most:.{digits}f})")


def time_in_turns(programs: Programs, variant: str, n: int, steps: int, repeats: int) -> None:
    runs: dict[str, Callable[[int], float]] = {
        "baseline": partial(programs.run_baseline, variant, n),
        "dcl": partial(programs.run_dcl, n),
    }
    timings: dict[str, list[Timing]] = {name: [] for name in runs}
    programs.run_dcl(n, few_of(steps))
    for repeat in range(repeats):
        # Each goes first in turn, so that a machine that warms up favours neither.
        for name in sorted(runs, reverse=repeat % 2 == 1):
            timings[name].append(measure(runs[name], steps))

    pairs = list(zip(timings["baseline"], timings["dcl"], strict=True))
    if any(timing.per_step <= 0 for pair in pairs for timing in pair):
        sys.exit("error: a long run was as quick as a short one. Give more --steps.")
    other = programs.BASELINE_NAME
    print(f"Median and range of {repeats} repeats, against '{variant}':")
    show(f"{other}, µs per step", [1e6 * b.per_step for b, _ in pairs], 2)
    show("dcl, µs per step", [1e6 * d.per_step for _, d in pairs], 2)
    show(f"dcl - {other}, µs per step", [1e6 * (d.per_step - b.per_step) for b, d in pairs], 2)
    show(f"dcl's speed / {other}, per step", [b.per_step / d.per_step for b, d in pairs], 3)
    show(f"dcl's speed / {other}, whole run", [b.whole / d.whole for b, d in pairs], 3)


def make_parser(
    kind: type[Programs], about: str | None, n: int, steps: int
) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=about)
    parser.add_argument("dcl_program", help="built from the benchmark's spec")
    parser.add_argument("baseline_program")
    parser.add_argument("--ranks", type=int, default=2)
    parser.add_argument("--n", type=int, default=n, help="the size")
    parser.add_argument("--steps", type=int, default=steps)
    parser.add_argument("--devices", choices=["cpu", "gpu"], default="cpu")
    parser.add_argument("--repeats", type=int, default=5)
    parser.add_argument("--variant", choices=kind.VARIANTS, help="default: the fastest")
    parser.add_argument("--dcl-options", type=shlex.split, default=[], help="for the job, quoted")
    parser.add_argument("--delay-us", type=float, help="run over an emulated link with this delay")
    parser.add_argument("--gbit", type=float, default=10, help="that link's bandwidth")
    return parser


@contextmanager
def set_up(
    kind: type[Programs], given: argparse.Namespace, sources: Sequence[Path]
) -> Iterator[Programs]:
    """The link's programs are looked for beside the baseline."""
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        link = None
        if given.delay_us is not None:
            beside = Path(given.baseline_program).parent
            link = stack.enter_context(emulated_link(beside, given.delay_us, given.gbit))
            print(link.describe(), flush=True)
        both = given.dcl_program, given.baseline_program
        yield kind(*both, given.ranks, given.devices, folder, link, given.dcl_options, sources)


def compare(
    title: str, kind: type[Programs], given: argparse.Namespace, sources: Sequence[Path] = ()
) -> None:
    if given.steps < 2 or given.repeats < 1:
        sys.exit("error: it takes at least two steps and one repeat")
    print(f"{title}, n = {given.n} for {given.steps} steps, {given.ranks} {given.devices} ranks")
    with set_up(kind, given, sources) as programs:
        variants = [given.variant] if given.variant else programs.variants()
        variant = fastest_variant(programs, variants, given.n, given.steps)
        if programs.differing_variants([variant]):
            sys.exit(f"error: the two programs do not give {kind.AGREEMENT}")
        print(f"Both programs give {kind.AGREEMENT} on a small case.", flush=True)
        time_in_turns(programs, variant, given.n, given.steps, given.repeats)
