"""Turns each knob of the suite, and shows what the report says that the job is bound by."""

from bench.suite.running import Runner

FIXED = ["--fixed-plan"]
# The program with its options, its parameters, and what should bound its phases.
CASES: list[tuple[list[str], dict[str, object], list[str]]] = [
    (["fir"], {"blocks": 200}, ["compute"]),
    (["fir"], {"taps": 2, "block": 262144, "blocks": 200}, ["transfer"]),
    (["fir"], {"taps": 2, "block": 32, "blocks": 40000}, ["latency"]),
    (["search"], {"busy": 20}, ["compute"]),
    (["search"], {"busy": 0, "quiet": 300}, ["memory"]),
    (["search"], {"busy": 10, "quiet": 200}, ["compute", "memory"]),
    (["search", *FIXED], {"skew": 16, "queries": 32, "busy": 20}, ["imbalance"]),
    (["search"], {"skew": 16, "queries": 32, "busy": 20}, ["compute"]),
    (["particles"], {"steps": 2000}, ["compute"]),
    (["particles"], {"n": 262144, "every": 1, "keep": 1, "sample": 1, "substeps": 1}, ["transfer"]),
    (["particles"], {"n": 256, "every": 1, "sample": 1, "steps": 10000}, ["latency"]),
]


def main_phases(report: dict[str, list[dict[str, float]]]) -> list[object]:
    """Without those that take under a seventh of the run, such as its start."""
    length = report["phases"][-1]["end"]
    long = [p["by"] for p in report["phases"] if p["end"] - p["begin"] > length / 7]
    return [by for i, by in enumerate(long) if i == 0 or by != long[i - 1]]


def measure(runner: Runner, ranks: int, repeats: int) -> None:
    for words, parameters, expected in CASES:
        runner.run(ranks, words, parameters)
        reports = [runner.run(ranks, words, parameters)[0] for _ in range(repeats)]
        right = sum(main_phases(report) == list(expected) for report in reports)
        shares = ", ".join(f"{by} {s:.0%}" for by, s in reports[-1]["bound"]["shares"].items())
        print(f"{' '.join(words)} {parameters}: {' then '.join(expected)} in {right} of {repeats}")
        print(f"    {shares}", flush=True)
