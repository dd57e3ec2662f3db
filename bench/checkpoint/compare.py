"""Times the pause for a checkpoint, and idle checkpointing. It needs only mpirun and h5py."""

import argparse
import json
import os
import shutil
import signal
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import h5py

MPIRUN_DEFAULTS = {
    "OMPI_ALLOW_RUN_AS_ROOT": "1",
    "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
    "OMPI_MCA_rmaps_base_oversubscribe": "1",
    "OMPI_MCA_hwloc_base_binding_policy": "none",
    "PRTE_MCA_rmaps_default_mapping_policy": "slot:oversubscribe",
    "PRTE_MCA_hwloc_default_binding_policy": "none",
    "OMPI_MCA_odls_base_sigkill_timeout": "0",
    # An mpirun that has opened PoCL does not forward SIGUSR1.
    "HWLOC_COMPONENTS": "-opencl",
}
STOPPED = 75
MODES = ["independent", "collective"]


@dataclass(frozen=True)
class Bench:
    ranks: int
    devices: str
    folder: Path

    def mpirun(
        self, *command: object, code: int = 0, stop_when: Callable[[], bool] | None = None
    ) -> str:
        # The signal goes to a rank, since Hydra may exit with 0 once it has forwarded one.
        a_rank = self.folder / "pid"
        leaving_pid = ["sh", "-c", 'echo $$ >"$0.$$"; mv "$0.$$" "$0"; exec "$@"', a_rank]
        words = ["mpirun", "-n", *map(str, [self.ranks, *leaving_pid, *command])]
        log = self.folder / "log"
        env = {**MPIRUN_DEFAULTS, **os.environ}
        with (
            log.open("w") as file,
            subprocess.Popen(
                words, env=env, stdin=subprocess.DEVNULL, stdout=file, stderr=file
            ) as process,
        ):
            if stop_when:
                while process.poll() is None and not stop_when():
                    time.sleep(0.01)
                if process.poll() is None:
                    os.kill(int(a_rank.read_text()), signal.SIGUSR1)
        if process.returncode != code:
            sys.exit(f"{' '.join(words)} ended with {process.returncode}:\n{log.read_text()}")
        return log.read_text()

    def job(
        self,
        program: str,
        *options: object,
        code: int = 0,
        stop_when: Callable[[], bool] | None = None,
    ) -> dict[str, Any]:
        """Runs a program that dcl has built, and returns its report."""
        report = self.folder / "report.json"
        files = ["--output", self.folder / "output.h5", "--report", report]
        command = [program, *options, *files, "--devices", self.devices, "--quiet"]
        self.mpirun(*command, code=code, stop_when=stop_when)
        return json.loads(report.read_text())

    def empty_checkpoints(self) -> Path:
        shutil.rmtree(self.folder / "checkpoints", ignore_errors=True)
        return self.folder / "checkpoints"

    def write_blocking(self, program: str, mib: int, mode: str) -> tuple[float, float]:
        """The seconds until the file is closed, and until it is on the disk."""
        file = self.folder / "blocking.h5"
        staging = "pinned" if self.devices == "gpu" else "mapped"
        words = self.mpirun(program, file, mib, self.devices, mode, staging).split()
        file.unlink()
        return float(words[words.index("closed") + 1]), float(words[words.index("synced") + 1])

    def two_checkpoints(self, program: str, mib: int) -> list[dict[str, float]]:
        """The report's first two. The job is stopped while it writes the second."""
        folder = self.empty_checkpoints()

        def second_has_begun() -> bool:
            published = len(list(folder.glob("checkpoint-*.h5")))
            return published > 0 and published + len(list(folder.glob("dcl-unfinished-*"))) > 1

        sizes = ["--set", f"mib={mib * self.ranks}", "--set", f"passes={10**9}"]
        saving = ["--checkpoint", folder, "--checkpoint-every", 0]
        report = self.job(program, *sizes, *saving, code=STOPPED, stop_when=second_has_begun)
        self.empty_checkpoints()
        return report["checkpoints"][:2]

    def resumes_rightly(self, program: str, mib: int, other_ranks: int) -> bool:
        options = ["--set", f"mib={mib * self.ranks}", "--checkpoint", self.empty_checkpoints()]
        self.job(program, *options, "--time-limit", 0.001, code=STOPPED)
        report = replace(self, ranks=other_ranks).job(program, *options)
        self.empty_checkpoints()
        with h5py.File(self.folder / "output.h5") as file:
            return report["resumed"] and file["wrong"][()] == 0

    def heat_seconds(self, program: str, n: int, steps: int, idle: bool) -> float:
        saving = ["--checkpoint", self.empty_checkpoints()] if idle else []
        report = self.job(program, "--set", f"n={n}", "--set", f"steps={steps}", *saving)
        if report.get("checkpoints"):
            sys.exit("error: a run that should be idle saved a checkpoint")
        return report["seconds"]


def show(label: str, values: Sequence[float]) -> None:
    middle, least, most = statistics.median(values), min(values), max(values)
    print(f"  {label:42}{middle:11.4f}  ({least:.4f} to {most:.4f})", flush=True)


def ratios(these: Sequence[float], those: Sequence[float]) -> list[float]:
    return [this / that for this, that in zip(these, those, strict=True)]


def compare_pause(bench: Bench, with_dcl: str, blocking: str, mib: int, repeats: int) -> None:
    print(f"Pause, {mib} MiB on each rank, {repeats} repeats:", flush=True)
    writes, saved = [], []
    for _ in range(repeats):
        writes.append([bench.write_blocking(blocking, mib, mode) for mode in MODES])
        saved.append(bench.two_checkpoints(with_dcl, mib))
    if any(each["bytes"] < (mib * bench.ranks) << 20 for pair in saved for each in pair):
        sys.exit("error: a checkpoint is smaller than the job's data")

    for index, mode in enumerate(MODES):
        show(f"{mode} write, s", [times[index][0] for times in writes])
    closed = [min(seconds for seconds, _ in times) for times in writes]
    synced = [min(seconds for _, seconds in times) for times in writes]
    show("faster write, s", closed)
    show("faster write with sync, s", synced)
    for index, which in enumerate(["first", "later"]):
        pauses = [pair[index]["pause_seconds"] for pair in saved]
        show(f"dcl's {which} checkpoint, until published, s", [p[index]["seconds"] for p in saved])
        show(f"dcl's {which} pause, s", pauses)
        show(f"{which} pause / write", ratios(pauses, closed))
        show(f"{which} pause / write with sync", ratios(pauses, synced))

    other_ranks = bench.ranks + 1
    if not bench.resumes_rightly(with_dcl, mib, other_ranks):
        sys.exit(f"error: the job did not resume to the right result on {other_ranks} ranks")
    print(f"  Resumed on {other_ranks} ranks, every element is right.", flush=True)


def compare_idle(bench: Bench, program: str, n: int, seconds: float, repeats: int) -> None:
    # The first run fills the driver's cache of compiled kernels, those for edges too.
    bench.heat_seconds(program, n, 64, idle=False)
    steps = 16
    while (taken := bench.heat_seconds(program, n, steps, idle=False)) < seconds / 8:
        steps *= 8
    steps = max(round(steps * seconds / taken), 2)

    print(f"Idle, heat {n}² for {steps} steps, {repeats} repeats:", flush=True)
    times: dict[bool, list[float]] = {False: [], True: []}
    for repeat in range(repeats):
        # Each goes first in turn, so that a machine that warms up favours neither.
        for idle in sorted(times, reverse=repeat % 2 == 1):
            times[idle].append(bench.heat_seconds(program, n, steps, idle))
    show("without --checkpoint, µs per step", [1e6 * each / steps for each in times[False]])
    show("with --checkpoint, µs per step", [1e6 * each / steps for each in times[True]])
    show("with / without", ratios(times[True], times[False]))
    print(f"  {'fastest with / fastest without':42}{min(times[True]) / min(times[False]):11.4f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pause_program", help="built from pause_bench.dcl")
    parser.add_argument("blocking_program", help="blocking_write")
    parser.add_argument("idle_program", help="built from idle_bench.dcl")
    parser.add_argument("--only", choices=["pause", "idle"])
    parser.add_argument("--ranks", type=int, default=2)
    parser.add_argument("--devices", choices=["cpu", "gpu"], default="cpu")
    parser.add_argument("--scratch", help="a folder on the disk to measure; default: $TMPDIR")
    parser.add_argument("--mib", type=int, nargs="+", default=[256, 2112], help="on each rank")
    parser.add_argument("--repeats", type=int, default=3, help="of the pause")
    parser.add_argument("--n", type=int, nargs="+", default=[8192, 128], help="sides of plates")
    parser.add_argument("--seconds", type=float, default=0.7, help="of each run of heat")
    parser.add_argument("--idle-repeats", type=int, default=5)
    given = parser.parse_args()
    if min(given.repeats, given.idle_repeats, given.seconds, *given.mib, *given.n) <= 0:
        parser.error("sizes, seconds and repeats must be positive")

    with tempfile.TemporaryDirectory(dir=given.scratch) as folder:
        bench = Bench(given.ranks, given.devices, Path(folder))
        print(f"{given.ranks} {given.devices} ranks, files in {folder}. Medians and ranges.")
        for mib in given.mib if given.only != "idle" else []:
            compare_pause(bench, given.pause_program, given.blocking_program, mib, given.repeats)
        for n in given.n if given.only != "pause" else []:
            compare_idle(bench, given.idle_program, n, given.seconds, given.idle_repeats)


if __name__ == "__main__":
    main()
