"""Random whole jobs, run with dcl's defaults on, against their kernels run plainly on one device.

    python3 -m tests.whole_jobs.jobs [--devices gpu] [--workers N] [--false] FIRST COUNT

A job's number decides all about it. Five in a row share a spec, and differ in their data, sizes,
ranks, devices and checkpoints. With --false, some clauses are wrong, and a guard may stop it.
"""

import argparse
import collections
import contextlib
import math
import multiprocessing
import random
import shutil
import sys
import tempfile
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

import modes
from harness import assert_same_bits, build_text, read_datasets, run, set_options, write_datasets
from tests.whole_jobs.kernels import BINS, PLANES, SOURCE
from tests.whole_jobs.plain_run import PlainRun
from tests.whole_jobs.statements import RandomSpec

JOBS_OF_SPEC = 5
STOPPED = 75
# Cells and passes. Small jobs go on for long enough to be reviewed. Large ones overlap their halos,
# and the largest run in tiles, are stored compactly and send messages in pieces.
SCALES = [(2**6, 30), (2**12, 300), (2**16, 60), (2**21, 6), (3 * 2**20, 4)]
DEFAULTS = {"DCL_LOAD": None, "DCL_BALANCE": None, "DCL_HISTORY": "history.sqlite"}
OTHER_CPUS = [modes.COPIED, modes.TWO_DEVICES, modes.THREADED, {"DCL_STAND_IN_GPU": "yes"}]


@dataclass(frozen=True)
class Job:
    spec: RandomSpec
    values: dict[str, int]
    # For each run. All but the last are stopped at a checkpoint, if they last long enough.
    ranks: list[int]
    environment: dict[str, str | None]


def draw_job(number: int, devices: str, is_false: bool) -> Job:
    roll = random.Random(f"job {number}")
    cells, passes = SCALES[number % JOBS_OF_SPEC]
    ny = max(3, round(math.sqrt(cells) * 2 ** roll.uniform(-1.5, 1.5)))
    nx = max(3, round(cells * roll.uniform(1, 1.2) / ny))
    if cells > 2**12:
        # A CPU's driver compiles each kernel anew for each width of group.
        nx = nx // 128 * 128 + roll.choice([128, 128, 131])
    steps = roll.randint(passes // 2, passes)
    values = {"nx": nx, "ny": ny, "steps": steps, "rounds": max(2, min(2**22 // cells, 200))}
    runs = 3 if roll.random() < 0.15 else 1
    ranks = [roll.choice([1, 2, 2, 2, 3, 3, 4, 5]) for _ in range(runs)]
    mode = roll.choice(OTHER_CPUS) if devices == "cpu" and roll.random() < 0.3 else {}
    if cells <= 2**12 and devices == "cpu" and roll.random() < 0.3:
        mode = roll.choice(modes.MODES) | roll.choice([{}, modes.ALWAYS_BALANCED])
    return Job(RandomSpec(number // JOBS_OF_SPEC, is_false), values, ranks, DEFAULTS | mode)


def draw_inputs(number: int, nx: int, ny: int) -> dict[str, np.ndarray]:
    """One for each buffer. A long `order` keeps stretches together, as a real mesh's would."""
    roll = np.random.default_rng(number)
    shapes = dict.fromkeys("abc", (ny, nx)) | dict.fromkeys("pq", (PLANES, ny, nx))
    given = {name: roll.integers(0, 2**32, shape, np.uint32) for name, shape in shapes.items()}
    stretches = np.array_split(np.arange(nx * ny, dtype=np.int32), min(nx * ny, 2000))
    order = np.concatenate([stretches[i] for i in roll.permutation(len(stretches))])
    reals = {name: roll.random((ny, nx), np.float32) for name in "fg"}
    return given | reals | {"order": order, "bins": np.zeros(BINS, np.uint32)}


def features_of(report: Any) -> set[str]:
    """What the runtime did, as far as a report shows it."""
    shown = {
        "several ranks": report["ranks"] > 1,
        "deep halos": report["halo_depth"] > 1,
        "tiles": report["tiled_launches"] > 0,
        "resumed": report["resumed"],
        "vectors": any(variant["width"] > 1 for variant in report["variants"]),
        "folded buffers": any("compactly" in variant["why"] for variant in report["variants"]),
        "guards": any("guarded" in one["clauses"] for one in report["pointers"]),
        "dispatch": report["dispatch"],
        "moved cuts": report["balance"] and report["balance"]["moves"] > 0,
        "background": report["background"] and report["background"]["blocks"] > 0,
    }
    return {name for name, is_shown in shown.items() if is_shown}


def run_plainly(number: int, job: Job, devices: str) -> dict[str, np.ndarray]:
    """What the job should store. Its input is left in the current folder, as in.h5."""
    nx, ny = job.values["nx"], job.values["ny"]
    given = draw_inputs(number, nx, ny)
    with contextlib.closing(PlainRun(devices, given, job.values | {"n": nx * ny, "k": 1})) as plain:
        job.spec.body.do(plain)
    write_datasets("in.h5", **{n: v for n, v in given.items() if f"load {n}" in job.spec.text})
    return plain.stored


def check_job(number: int, devices: str = "cpu", is_false: bool = False) -> set[str]:
    """Runs it in the current folder. Returns the features that it used."""
    job = draw_job(number, devices, is_false)
    expected = run_plainly(number, job, devices)
    program = build_text(job.spec.text, SOURCE)
    options = [*set_options(job.values), "--input", "in.h5", *([] if is_false else ["--strict"])]
    shutil.rmtree("saved", ignore_errors=True)
    if len(job.ranks) > 1:
        options += ["--checkpoint", "saved", "--checkpoint-every", "0.05"]
    stops: list[list[str]] = [["--time-limit", "0.001"], ["--time-limit", "0.6"], []]
    features = set()
    for ranks, limit in zip(job.ranks, stops[-len(job.ranks) :], strict=True):
        outcome = run(program, ranks, *options, *limit, env=job.environment)
        if is_false and outcome.code == 1:
            outcome.failed(1, "and no clause")
            return {"stopped by a guard"}
        features |= features_of(
            (outcome if outcome.code == STOPPED else outcome.succeeded()).report
        )
        if outcome.code != STOPPED:
            break

    result = read_datasets("job.h5")
    assert result.keys() == expected.keys()
    for name, values in expected.items():
        assert_same_bits(result[name], values)
    return features


def check_jobs(numbers: range, devices: str, is_false: bool) -> collections.Counter[str]:
    counts: collections.Counter[str] = collections.Counter()
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        for number in numbers:
            try:
                counts.update([*check_job(number, devices, is_false), "passed"])
            except AssertionError as error:
                counts["failed"] += 1
                job = draw_job(number, devices, is_false)
                print(number, job.values, job.ranks, job.environment, error, flush=True)
                print(job.spec.text, flush=True)
    return counts


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--devices", choices=["cpu", "gpu"], default="cpu")
    parser.add_argument("--workers", type=int, default=2)
    parser.add_argument("--false", action="store_true")
    parser.add_argument("first", type=int)
    parser.add_argument("count", type=int)
    asked = parser.parse_args()
    numbers = range(asked.first, asked.first + asked.count)
    batches = [numbers[at : at + JOBS_OF_SPEC] for at in range(0, len(numbers), JOBS_OF_SPEC)]
    counts = collections.Counter(passed=0, failed=0)
    with multiprocessing.get_context("spawn").Pool(asked.workers) as pool:
        for more in pool.imap_unordered(
            partial(check_jobs, devices=asked.devices, is_false=asked.false), batches
        ):
            counts.update(more)
            print(dict(counts), file=sys.stderr, flush=True)
    print(f"{counts['passed']} passed, {counts['failed']} failed")
    return 1 if counts["failed"] else 0


if __name__ == "__main__":
    sys.exit(main())
