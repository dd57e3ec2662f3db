"""Measures the power of each kernel of the examples on a GPU, into FOLDER/GROUP.json."""

import argparse
import json
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor, wait
from pathlib import Path

from bench.energy.applications import GROUPS, prepare
from bench.examples.running import Figures, Job, RunFailed, execute


def sample(job: Job) -> Figures:
    path = job.folder / "samples.json"
    options = ["--devices", "gpu", "--sample-power", path]
    said = execute(["mpirun", "-n", 1, job.program, *job.inputs(), *options], job.timeout, {})
    # Whoever works on the model must not see the figures that it is judged on.
    omissions = [line for line in said.splitlines() if "not measured" in line]
    print(job.program.name, *omissions, sep="\n  ")
    return json.loads(path.read_text())


def save(files: list[Figures], path: Path) -> None:
    """As one file, with a line for each sample."""
    samples = [json.dumps(one, separators=(",", ":")) for file in files for one in file["samples"]]
    text = json.dumps({**files[0], "samples": "SAMPLES"})
    path.write_text(text.replace('"SAMPLES"', "[\n" + ",\n".join(samples) + "\n]") + "\n")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("programs", type=Path, help="the folder from bench/energy/build")
    parser.add_argument("folder", type=Path)
    parser.add_argument("--groups", nargs="+", choices=GROUPS, default=list(GROUPS))
    parser.add_argument("--scratch", default="/dev/shm", help="for inputs (default: %(default)s)")
    parser.add_argument("--timeout", type=float, default=60, help="seconds for one example")
    given = parser.parse_args()
    failures = 0
    with tempfile.TemporaryDirectory(dir=given.scratch) as scratch, ThreadPoolExecutor() as pool:
        jobs = {
            group: [pool.submit(prepare, given, *run, scratch) for run in GROUPS[group]]
            for group in given.groups
        }
        wait([job for group in jobs.values() for job in group])
        for group, prepared in jobs.items():
            files = []
            for job in (each.result() for each in prepared):
                try:
                    files.append(sample(job))
                    save(files, given.folder / f"{group}.json")
                except RunFailed as error:
                    failures += 1
                    print(f"{job.program.name}: {error}", file=sys.stderr)
    return int(failures > 0)


if __name__ == "__main__":
    sys.exit(main())
