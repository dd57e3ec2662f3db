"""Refits the power model to the measurements in h100/, and prints how well it predicts."""

import argparse
import json
import subprocess
from pathlib import Path
from typing import Any

import numpy as np

DATA = Path(__file__).resolve().parent / "h100"

# The files that each model is fitted to.
FITS = {
    "`dcl calibrate`: 96 probes on the same card": ["kept"],
    "Those, and the examples": ["kept", "examples"],
    "All 240 probes and the examples, on another card": ["probes", "examples"],
}


def study(program: Path, task: str, *names: str) -> dict[str, Any]:
    command = [program, task, *(DATA / f"{name}.json" for name in names)]
    return json.loads(subprocess.check_output([str(word) for word in command]))


def column(kernels: list[Any], key: str) -> np.ndarray:
    return np.array([kernel[key] for kernel in kernels])


def row(name: str, kernels: list[Any], predicted: np.ndarray | float) -> str:
    errors = abs(predicted / column(kernels, "measured") - 1)
    return f"| {name} | {errors.mean():.1%} | {np.median(errors):.1%} | {errors.max():.1%} |"


def kernel_rows(program: Path) -> list[str]:
    rows = []
    for name, files in FITS.items():
        kernels = study(program, "judge", "held_out", *files)["kernels"]
        rows.append(row(name, kernels, column(kernels, "predicted")))
    for name, file in (
        ("probes", "kept"),
        ("examples", "examples"),
        ("held-out kernels themselves", "held_out"),
    ):
        samples = json.loads((DATA / f"{file}.json").read_text())["samples"]
        rows.append(
            row(f"No model: the mean of the {name}", kernels, column(samples, "watts").mean())
        )
    return rows


def job_rows() -> list[str]:
    jobs = json.loads((DATA / "jobs.json").read_text()).values()
    rows = []
    for name, key in (("Whole jobs' energy", "joules"), ("Whole jobs' time", "seconds")):
        measured = [{"measured": job["measured"][key]} for job in jobs]
        rows.append(row(name, measured, np.array([job["predicted"][key] for job in jobs])))
    return rows


def curve_rows(program: Path) -> list[str]:
    rows: dict[int, str] = {}
    for judged in ("examples", "held_out"):
        for point in study(program, "curve", judged, "probes")["points"]:
            errors = 100 * np.array(point["errors"])
            cell = f" {errors.mean():.1f} ({errors.min():.1f} to {errors.max():.1f}) |"
            rows[point["probes"]] = rows.get(point["probes"], f"| {point['probes']} |") + cell
    return list(rows.values())


def plot(program: Path, path: Path) -> None:
    from matplotlib.figure import Figure

    figure = Figure(figsize=(5.5, 5.5), layout="constrained")
    axes = figure.subplots()
    ends = np.array([100, 740])
    axes.fill_between(ends, 0.95 * ends, 1.05 * ends, color="0.9", label="within 5%")
    for name, label, style in (
        ("kept", "probes, which were fitted", {"c": "0.55", "s": 8}),
        ("examples", "examples, which informed the terms", {"c": "#0072b2", "s": 16}),
        ("held_out", "held out", {"c": "#d55e00", "s": 36, "marker": "D"}),
    ):
        kernels = study(program, "judge", name, "kept")["kernels"]
        axes.scatter(
            column(kernels, "measured"), column(kernels, "predicted"), label=label, **style
        )
    axes.set(xlabel="Measured, W", ylabel="Predicted, W", xlim=ends, ylim=ends)
    axes.set_title("Kernels on an H100, by the model of dcl calibrate")
    axes.legend(loc="upper left")
    figure.savefig(path, dpi=110)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", type=Path, help="build/bench/power_study")
    parser.add_argument("--plot", type=Path, help="draw predicted against measured there")
    parser.add_argument("--curve", action="store_true", help="also vary the number of probes")
    given = parser.parse_args()
    print(*kernel_rows(given.program), *job_rows(), sep="\n")
    if given.curve:
        print(*curve_rows(given.program), sep="\n")
    if given.plot:
        plot(given.program, given.plot)


if __name__ == "__main__":
    main()
