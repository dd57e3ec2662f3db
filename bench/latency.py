"""Times `dcl check` and `dcl build` on every example. Each run has an empty cache."""

import argparse
import os
import statistics
import subprocess
import tempfile
import time

from examples.support import catalogue


def timed(command: list[str], repeats: int) -> str:
    seconds = []
    for _ in range(repeats):
        with tempfile.TemporaryDirectory() as cache:
            start = time.perf_counter()
            subprocess.run(command, check=True, env=os.environ | {"XDG_CACHE_HOME": cache})
            seconds.append(time.perf_counter() - start)
    return f"{statistics.median(seconds):.3f} ({min(seconds):.3f} to {max(seconds):.3f})"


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


if __name__ == "__main__":
    main()
