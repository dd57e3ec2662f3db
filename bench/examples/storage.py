"""The lattice Boltzmann example with compact storage, against the same job with spans.

The two take turns, after a run of each that fills the driver's cache. Memory is the most that any
rank holds, in even shares of the job's buffers. The last figures are compact storage's time divided
by that of spans, so below 1 it is faster: the median of the pairs, and their range. Each result is
compared with that of one rank, which runs the kernel's own text.
"""

import argparse
import json
import statistics
import sys
import tempfile
from pathlib import Path

import h5py

from bench.examples.running import Figures, Job, execute, spread
from examples.support import catalogue

CELL_BYTES = (2 * 19 + 4) * 4


def run(job: Job, ranks: int, devices: str, storage: str, options: list[str]) -> Figures:
    """Returns the report, with the result's bytes as "flow"."""
    report, output = job.folder / "report.json", job.folder / "out.h5"
    command = [job.program, *job.options(devices, output), "--report", report, "--quiet", *options]
    execute(["mpirun", "-n", ranks, *command], job.timeout, {"DCL_STORAGE": storage})
    with h5py.File(output) as file:
        return {**json.loads(report.read_text()), "flow": file["flow"][...].tobytes()}


def measure(given: argparse.Namespace, job: Job, options: list[str], expected: bytes) -> bool:
    """Prints a row, and returns whether the bits are as expected."""
    reports: dict[str, list[Figures]] = {"spans": [], "auto": []}
    is_same = True
    for repeat in range(given.repeats + 1):
        for storage in sorted(reports, reverse=repeat % 2 == 0):
            report = run(job, given.ranks, given.devices, storage, options)
            is_same = report.pop("flow") == expected and is_same
            reports[storage] += [report] * (repeat > 0)
    side = job.parameters["nx"]
    share = CELL_BYTES * side**3 / given.ranks
    row = [f"{side}³", str(job.parameters["steps"]), "fixed" if options else "tuned"]
    for runs in reports.values():
        most = max(rank["peak_device_bytes"] for report in runs for rank in report["per_rank"])
        row += [f"{most / share:.3f}", f"{statistics.median(r['seconds'] for r in runs):.3f}"]
    ratios = [new["seconds"] / old["seconds"] for old, new in zip(*reports.values(), strict=True)]
    row += [spread(ratios, digits=3)]
    print(f"| {' | '.join(row)} | {'same' if is_same else 'DIFFER'} |", flush=True)
    return is_same


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("program", type=Path, help="built from examples/lbm/lbm.dcl")
    parser.add_argument("sizes", nargs="*", metavar="SIDE:STEPS", default=["64:100", "128:200"])
    parser.add_argument("--ranks", type=int, default=8)
    parser.add_argument("--devices", choices=["cpu", "gpu"], default="cpu")
    parser.add_argument("--plans", nargs="+", choices=["tuned", "fixed"], default=["tuned"])
    parser.add_argument("--repeats", type=int, default=5)
    parser.add_argument("--scratch", default="/dev/shm", help="for files (default: %(default)s)")
    parser.add_argument("--timeout", type=float, default=300, help="seconds for one run")
    given = parser.parse_args()

    print("| Cells | Steps | Plan | Spans: shares | s | Compact: shares | s | Time | Bits |")
    print("|---|" + "---:|" * 8)
    is_same = True
    for size in given.sizes:
        side, steps = map(int, size.split(":"))
        parameters = {"nx": side, "ny": side, "nz": side, "steps": steps}
        with tempfile.TemporaryDirectory(dir=given.scratch) as folder:
            job = Job(given.program.resolve(), parameters, Path(folder), given.timeout)
            catalogue.write_input(catalogue.load("lbm"), parameters, job.folder / "input.h5")
            expected = run(job, 1, given.devices, "auto", [])["flow"]
            for plan in given.plans:
                is_same &= measure(given, job, ["--fixed-plan"] * (plan == "fixed"), expected)
    return int(not is_same)


if __name__ == "__main__":
    sys.exit(main())
