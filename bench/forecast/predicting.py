"""What the benchmarks of forecasts share: asking a built program for one, and judging it."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import median

import numpy as np

from bench.examples.running import Figures, Job, execute


@dataclass(frozen=True)
class ForecastJob(Job):
    fixed_plan: bool = False

    @staticmethod
    def of(job: Job, fixed_plan: bool) -> "ForecastJob":
        return ForecastJob(job.program, job.parameters, job.folder, job.timeout, fixed_plan)

    def options(self, devices: str, output: Path) -> list[object]:
        return [*self.plan_options(), "--devices", devices, "--output", output]

    def plan_options(self) -> list[object]:
        return [*self.inputs(), *["--fixed-plan"] * self.fixed_plan]

    def keep_costs(self, report: Figures) -> None:
        (self.folder / "costs.json").write_text(json.dumps(report))

    def predict(self, ranks: int, machine: Path) -> Figures:
        basis = ["--machine", machine, "--costs", self.folder / "costs.json"]
        command = [self.program, *self.plan_options(), "--plan", ranks, *basis, "--json"]
        return json.loads(execute(command, self.timeout, {}))


def middle(reports: Sequence[Figures]) -> Figures:
    return sorted(reports, key=lambda report: report["seconds"])[(len(reports) - 1) // 2]


def error_of(predicted: Figures, measured: Figures) -> float:
    return predicted["seconds"] / measured["seconds"] - 1


def comparison(predicted: Figures, measured: Figures) -> str:
    error = error_of(predicted, measured)
    return f"{predicted['seconds']:.3f} / {measured['seconds']:.3f} ({error:+.0%})"


def summary_of(errors: Sequence[float]) -> str:
    sizes = sorted(abs(error) for error in errors)
    return (
        f"Of {len(sizes)} forecasts, the median error is {median(sizes):.1%} and the worst is "
        f"{sizes[-1]:.0%}; {sum(size <= 0.15 for size in sizes)} are within 15%. "
        f"With signs, the median is {median(errors):+.1%}."
    )


def rank_correlation(first: Sequence[float], second: Sequence[float]) -> float:
    """Spearman's. Equal values share the mean of their places."""

    def places(values: Sequence[float]) -> list[float]:
        return [sum(v < value for v in values) + values.count(value) / 2 for value in values]

    return float(np.corrcoef(places(first), places(second))[0, 1])
