"""Times `dcl verify` against the plain job with its kernels as written, on one device.

plain s, verify s   The report's `seconds`: the run block, without start-up and kernel builds.
slower              The second over the first: the median of alternating pairs, and their range.
whole               The same for the whole programs, once the driver has cached its builds.
"""

import dataclasses
import statistics
import sys
import tempfile
import time

from bench.examples import running
from bench.examples.sizes import SIZES


def main() -> int:
    parser = running.make_parser(__doc__, "verify.json")
    parser.add_argument("--devices", choices=["cpu", "gpu"], default="cpu")
    parser.add_argument("--size", choices=["small_job", "cpu", "gpu"], help="default: the device's")
    parser.add_argument("--repeats", type=int, default=3)
    given = running.parse(parser)

    def timed(job: running.Job) -> tuple[float, float]:
        start = time.perf_counter()
        report = job.run(given.devices, environment=running.AS_WRITTEN)
        return report["seconds"], time.perf_counter() - start

    def measure(name: str) -> running.Figures:
        with tempfile.TemporaryDirectory(dir=given.scratch) as scratch:
            sizes = getattr(SIZES[name], given.size or given.devices)
            plain = running.Job.prepare(given, name, sizes, scratch)
            checked = dataclasses.replace(plain, program=plain.program.with_name(f"{name}_verify"))
            pairs = [(timed(plain), timed(checked)) for _ in range(given.repeats + 1)]
        # The first pair fills the driver's cache.
        return {"plain": [a for a, _ in pairs[1:]], "verify": [b for _, b in pairs[1:]]}

    def cells(figures: running.Figures) -> list[str]:
        row = [f"{statistics.median(t[0] for t in figures[side]):.3f}" for side in figures]
        for which in (0, 1):
            ratios = [b[which] / a[which] for a, b in zip(*figures.values(), strict=True)]
            row.append(running.spread(ratios, digits=1))
        return row

    return running.tabulate(given, ["plain s", "verify s", "slower", "whole"], measure, cells)


if __name__ == "__main__":
    sys.exit(main())
