"""Times `dcl check` and `dcl build` on every example, and long specs, each with an empty cache."""

import argparse
import os
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

from examples.support import catalogue


def timed(command: list[str], repeats: int) -> str:
    seconds = []
    for _ in range(repeats):
        with tempfile.TemporaryDirectory() as cache:
            start = time.perf_counter()
            subprocess.run(command, check=True, env=os.environ | {"XDG_CACHE_HOME": cache})
            seconds.append(time.perf_counter() - start)
    return f"{statistics.median(seconds):.3f} ({min(seconds):.3f} to {max(seconds):.3f})"


def time_long_jobs(dcl: str, folder: Path, repeats: int) -> None:
    """Four times the size should take at most four times as long."""
    spec, program = folder / "long.dcl", str(folder / "long")
    for count in (250, 1000, 4000):
        buffers = "".join(f"buffer float b{i}[8]\n" for i in range(count))
        stores = "".join(f"b{i} = {i}  store b{i}\n" for i in range(count))
        spec.write_text(f"{buffers}run {{\n{stores}}}")
        seconds = timed([dcl, "build", str(spec), "-o", program], repeats)
        print(f"building {count} buffers: {seconds}", flush=True)

    spec.write_text(
        'param int n  buffer float a[16]  run { for s in 0..<n { a = s  store a as "T{s}" } }'
    )
    subprocess.run([dcl, "build", spec, "-o", program], check=True)
    for count in (5000, 20000, 80000):
        job = [program, "--quiet", "--set", f"n={count}", "--output", f"{program}.h5"]
        print(f"storing {count} datasets: {timed(job, repeats)}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("dcl", help="the dcl command")
    parser.add_argument("--repeats", type=int, default=5)
    given = parser.parse_args()

    print(f"{'seconds':16}{'dcl check':28}dcl build")
    with tempfile.TemporaryDirectory() as folder:
        for name in catalogue.names():
            spec = str(catalogue.spec_of(name))
            check = timed([given.dcl, "check", spec], given.repeats)
            build = timed([given.dcl, "build", spec, "-o", f"{folder}/{name}"], given.repeats)
            print(f"{name:16}{check:28}{build}", flush=True)
        time_long_jobs(given.dcl, Path(folder), given.repeats)


if __name__ == "__main__":
    main()
