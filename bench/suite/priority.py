"""What a paced foreground loses to saturating work in the background, and what that work gets."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from bench.suite.running import Runner, spread

STEPS = 2000
WARM_UP = 50
IN_ORDER = {"DCL_BACKGROUND": "never"}


@dataclass(frozen=True)
class Paced:
    report: Any
    # When each step began and ended.
    times: np.ndarray

    def step(self, percentile: float) -> float:
        return float(np.percentile(np.diff(self.times[WARM_UP:]), percentile))

    def working(self) -> float:
        return float(np.diff(self.times).sum())

    def span(self) -> float:
        return float(self.times[-1, 1])


@dataclass(frozen=True)
class Bench:
    runner: Runner
    sizes: dict[str, object]

    def run(self, pause: float, variables: dict[str, str] | None = None, **given: object) -> Paced:
        parameters = {"steps": STEPS, "every": STEPS} | self.sizes | given
        report, printed = self.runner.run(1, ["paced", pause], parameters, variables)
        return Paced(report, np.loadtxt(printed.splitlines(), ndmin=2))

    def one_pass(self, variables: dict[str, str] | None, passes: int) -> float:
        """The time of an analysis, with no foreground."""
        return float(self.run(0, variables, steps=1, passes=passes).report["seconds"]) / passes


def sized(runner: Runner) -> Bench:
    """With steps of about a millisecond, and analyses of about twenty."""
    n = 1 << (21 if runner.devices == "gpu" else 15)
    sizes = {"n": n, "substeps": 32, "sample": 1024}
    for _ in range(3):
        bench = Bench(runner, dict(sizes))
        step = bench.run(1e-3, steps=200, passes=0).step(50)
        sizes["substeps"] = max(round(sizes["substeps"] * 1e-3 / step), 1)
        sizes["sample"] = min(round(sizes["sample"] * 0.02 / bench.one_pass(IN_ORDER, 10)), n)
    return Bench(runner, dict(sizes))


def share_of_left(beside: Paced, passes: int) -> float:
    """The background's kernel time while the foreground went on, over the time that that left."""
    background = beside.report["background"]
    assert background["waited_seconds"] > 0, f"{passes} passes did not outlast the foreground"
    return float(background["busy_seconds"] - background["waited_seconds"]) / (
        beside.span() - beside.working()
    )


def measure(runner: Runner, repeats: int) -> None:
    bench = sized(runner)
    figures: dict[str, list[float]] = {}
    for _ in range(repeats):
        alone = bench.run(1e-3, passes=0)
        analysis = bench.one_pass(IN_ORDER, 50)
        passes = round(1.5 * STEPS * 1e-3 / analysis)
        beside = bench.run(1e-3, passes=passes)
        in_order = bench.run(1e-3, IN_ORDER, every=round(analysis / 1e-3), steps=STEPS // 2)
        done = passes * analysis - beside.report["background"]["waited_seconds"]
        found = {
            "A step alone, median, ms": 1e3 * alone.step(50),
            "A step alone, 99th percentile, ms": 1e3 * alone.step(99),
            "Median beside the background, over that alone": beside.step(50) / alone.step(50),
            "99th percentile, the same": beside.step(99) / alone.step(99),
            "99th percentile in order, over that alone": in_order.step(99) / alone.step(99),
            "The background's kernel time, of the time left": share_of_left(beside, passes),
            "Its work, over what that time does unsliced": done / (beside.span() - beside.working()),
            "Sliced with no foreground, over unsliced": bench.one_pass(None, 50) / analysis,
        }
        for share in (0.1, 0.25, 0.5):
            busy = bench.run(0, passes=2 * passes, share=share, steps=STEPS // 2)
            background = busy.report["background"]
            found[f"Its part of a busy foreground's time, at share {share}"] = (
                background["busy_seconds"] - background["waited_seconds"]
            ) / busy.span()
        for name, value in found.items():
            figures.setdefault(name, []).append(value)
    for name, values in figures.items():
        print(f"{name}: {spread(values, 3)}")
