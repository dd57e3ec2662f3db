"""Shows whether a rank's memory grows with the number of steps. It needs GNU time."""

import argparse
import tempfile
from pathlib import Path

from bench.comparison import Programs


def peak_kib(programs: Programs, n: int, steps: int) -> int:
    """The largest peak resident size among the ranks."""
    peaks = programs.folder / "peaks"
    peaks.unlink(missing_ok=True)
    timed = ["time", "--format=%M", "--append", f"--output={peaks}", programs.dcl]
    sizes = ["--set", f"n={n}", "--set", f"steps={steps}"]
    programs.mpirun(*timed, *sizes, "--output", programs.folder / "dcl.h5", "--quiet")
    return max(map(int, peaks.read_text().split()))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("dcl_program", help="built from heat_bench.dcl")
    parser.add_argument("--ranks", type=int, default=2)
    parser.add_argument("--n", type=int, default=128, help="cells along a side")
    parser.add_argument("--steps", type=int, default=10**6, help="of the long run")
    parser.add_argument("--devices", choices=["cpu", "gpu"], default="cpu")
    given = parser.parse_args()

    few = given.steps // 100
    with tempfile.TemporaryDirectory() as folder:
        programs = Programs(given.dcl_program, "", given.ranks, given.devices, Path(folder))
        # The first run compiles the kernels, which takes more memory than running them.
        _, short, long = (peak_kib(programs, given.n, steps) for steps in (few, few, given.steps))
    print(f"peak resident memory of a rank, {few:>9} steps: {short} KiB")
    print(f"peak resident memory of a rank, {given.steps:>9} steps: {long} KiB")
    print(f"growth: {1024 * (long - short) / (given.steps - few):.3f} bytes per step")


if __name__ == "__main__":
    main()
