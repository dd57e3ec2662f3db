"""Kills a rank of a job at random moments, and resumes the job on random numbers of ranks.

Every rank runs on a model of an NFS client. Each trial must end with the bits of an unbroken run.
Its choices follow from the seed and its number, though where a kill lands also depends on the
machine's timing. After a build:

    /usr/bin/python3 tests/jobs/soak.py --trials 200 --seed 1
"""

import argparse
import contextlib
import os
import random
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Callable
from pathlib import Path

import numpy as np

import long_job
from file_systems import on_nfs
from harness import MPIRUN_ENVIRONMENT
from live_job import LiveJob, wait_until
from modes import CPU, MODES

ROUNDS = 12
MOST_RANKS = 4
USUAL_AND_OTHER_MODES: list[dict[str, str]] = [{}, {}, {}, *MODES]
DRAFT = "dcl-unfinished-*"


class Trial:
    def __init__(self, seed: int, number: int, folder: Path) -> None:
        self.dice = random.Random(f"{seed} {number}")
        self.folder = folder.resolve()
        self.checkpoints = self.folder / "checkpoints"
        self.output = self.folder / "output.h5"
        self.counts: Counter[str] = Counter()
        self.story: list[str] = []

    def carry_out(self, expected: dict[str, np.ndarray]) -> None:
        for _ in range(self.dice.randint(2, 3)):
            self.run_and_kill()
        with self.start(self.dice.randint(1, MOST_RANKS), self.dice.choice([0.05, 600])) as job:
            outcome = job.outcome().succeeded()
        # A kill may cost work, but must never damage what was published.
        assert "warning" not in outcome.stderr, outcome.stderr
        self.counts["trials whose last run resumed"] += "resuming from" in outcome.stderr
        long_job.assert_same_result(self.output, expected)

    def start(self, ranks: int, every: float) -> LiveJob:
        mode = self.dice.choice(USUAL_AND_OTHER_MODES)
        saving = ["--checkpoint", self.checkpoints, "--checkpoint-every", every]
        options = [*CPU, "--set", f"rounds={ROUNDS}", "--output", self.output, *saving]
        self.story.append(f"{ranks} ranks, every {every} s, with {mode}")
        command = ["mpirun", "-n", ranks, *on_nfs(self.folder), long_job.program(), *options]
        return LiveJob(command, MPIRUN_ENVIRONMENT | {"HWLOC_COMPONENTS": "-opencl"} | mode)

    def files(self) -> dict[Path, str]:
        """The drafts and segments that exist, with their kinds."""
        found = {
            "a checkpoint": self.checkpoints.glob(DRAFT),
            "a segment": self.checkpoints.glob("segments/*"),
            "the output": self.folder.glob(DRAFT),
        }
        return {path: kind for kind, paths in found.items() for path in paths}

    def kill(self, rank: int, old: dict[Path, str]) -> set[str]:
        """Returns the kinds of file that were unfinished. A segment is while ranks have it open."""
        held = set()
        with contextlib.suppress(OSError):
            held = {Path(os.readlink(link)) for link in Path(f"/proc/{rank}/fd").iterdir()}
        before = self.files().items() - old.items()
        with contextlib.suppress(ProcessLookupError):
            os.kill(rank, signal.SIGKILL)
        throughout = before & self.files().items()
        kinds = {kind for path, kind in throughout if kind != "a segment" or path in held}
        # Segments are open for reading while the output is put together.
        return kinds - {"a segment"} if "the output" in kinds else kinds

    def choose_moment(self, job: LiveJob, old: dict[Path, str]) -> Callable[[], bool]:
        """Most moments are counted in events, so that they fall inside a run on any machine."""
        aim = self.dice.choices(
            ["start", "round", "a checkpoint", "a segment", "the output"], weights=[1, 4, 4, 3, 1]
        )[0]
        rounds, files = self.dice.randint(1, ROUNDS // 2), self.dice.randint(1, 4)
        longest_delay = {"start": 0.4, "round": 0.02, "the output": 0.02}.get(aim, 0.004)
        delay = self.dice.uniform(0, longest_delay)
        self.story.append(f"  aim at {aim} ({rounds} rounds, {files} files) + {delay:.4f} s")
        seen: set[Path] = set()

        def has_come() -> bool:
            seen.update(p for p, kind in self.files().items() if kind == aim and p not in old)
            printed = job.stdout()
            come = (
                aim == "start"
                or (aim == "round" and printed.count("round") >= rounds)
                or len(seen) >= (1 if aim == "the output" else files)
                or (aim != "the output" and f"round {ROUNDS - 1}\n" in printed)
            )
            if come:
                time.sleep(delay)
            return come

        return has_come

    def run_and_kill(self) -> None:
        ranks = self.dice.randint(1, MOST_RANKS)
        victim = self.dice.randrange(ranks)
        old = self.files()
        with self.start(ranks, self.dice.choice([0, 0, 0.02])) as job:
            has_come = self.choose_moment(job, old)
            wait_until(lambda: victim in job.ranks() or job.has_ended(), "the rank to start")
            pid = job.ranks().get(victim)
            wait_until(lambda: has_come() or job.has_ended(), "the moment to kill")
            hit = set() if pid is None or job.has_ended() else self.kill(pid, old)
            wait_until(lambda: not job.ranks(), "the other ranks to end")
            try:
                job.process.wait(timeout=10)
            except subprocess.TimeoutExpired:
                # Open MPI 4.1's mpirun can deadlock when a rank dies while it connects to it.
                self.counts.update(["kills", "kills after which mpirun hung with no rank left"])
                return
            outcome = job.outcome()
        self.story.append(f"  rank {victim}, exit code {outcome.code}, unfinished: {sorted(hit)}")
        # Open MPI's mpirun can itself crash as it tidies up after a rank that died while starting.
        launcher_crashed = "PMIx_server_finalize" in outcome.stderr and "starting" in outcome.stderr
        killed = -signal.SIGSEGV if launcher_crashed else 128 + signal.SIGKILL
        assert outcome.code in (0, killed), f"code {outcome.code}\n{outcome.stderr}"
        assert "warning" not in outcome.stderr, outcome.stderr
        if outcome.code == 0:
            self.counts["runs that finished before their kill"] += 1
        else:
            self.counts.update(["kills", *(f"kills while {kind} was unfinished" for kind in hit)])


def soak(seed: int, numbers: range, scratch: Path) -> Counter[str]:
    """Returns what happened, with the key "failed". A failed trial's folder is kept."""
    expected = long_job.unbroken_result(scratch, rounds=ROUNDS)
    counts = Counter({"trials": len(numbers), "failed": 0})
    for number in numbers:
        trial = Trial(seed, number, Path(tempfile.mkdtemp(prefix=f"trial-{number}-", dir=scratch)))
        try:
            trial.carry_out(expected)
            assert not list(trial.folder.rglob(DRAFT)), "a finished job has left drafts"
            shutil.rmtree(trial.folder)
        except (AssertionError, OSError) as error:
            counts["failed"] += 1
            print(f"Trial {number} failed in {trial.folder}:", *trial.story, error, sep="\n")
            print(f"To repeat it: --seed {seed} --first {number} --trials 1\n", flush=True)
        counts.update(trial.counts)
    return counts


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--trials", type=int, default=200)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--first", type=int, default=0, help="the number of the first trial")
    given = parser.parse_args()

    scratch = Path(tempfile.mkdtemp(prefix="dcl-soak-"))
    counts = soak(given.seed, range(given.first, given.first + given.trials), scratch)
    for what, count in sorted(counts.items()):
        print(f"{count:6} {what}")
    if counts["failed"]:
        sys.exit(1)
    shutil.rmtree(scratch)


if __name__ == "__main__":
    main()
