"""Compares each kernel of the CUDA corpus, run natively, with its translation to OpenCL C."""

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections import deque
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from bench.cuda.prepare import LEVELS, prepare
from tests.cuda.corpus import CASES

ROOT = Path(__file__).resolve().parents[2]
Record = dict[str, Any]
Task = tuple[str, list[str]]
HEADING = (
    f"{'kernel':24}{'native ms':>16}{'translated ms':>16}{'ratio':>7}{'registers':>11}  results"
)


def ratio_of(record: Record) -> float:
    times = record["milliseconds"]
    return float(statistics.median(times["translated"]) / statistics.median(times["native"]))


def verdict_on(record: Record) -> str:
    notes = []
    if record.get("ulps"):
        notes.append(f"{record['ulps']} ulps, {record['of_largest']:.1e} of the largest")
        notes += ["depends on the order of atomics"] * CASES[record["name"]].is_unordered
    elif "ulps" in record:
        notes.append("ALL ZERO" if record["is_blank"] else "same bits")
    if "unlike_reference" in record:
        unlike = " and ".join(record["unlike_reference"])
        notes.append(f"{unlike} UNLIKE NumPy" if unlike else "as NumPy")
    return "; ".join(notes)


def line_for(record: Record) -> str:
    """A time is a median, and its spread half the range between the quartiles."""
    line = f"{record['name']} -{record['level']}".ljust(24)
    if "error" in record:
        return f"{line}FAILED {record['error']}"
    for side in ("native", "translated"):
        times = record["milliseconds"].get(side)
        low, middle, high = statistics.quantiles(times, method="inclusive") if times else (0, 0, 0)
        line += (f"{middle:.3f} ±{(high - low) / 2 / middle:4.1%}" if middle else "-").rjust(16)
    ratio = f"{ratio_of(record):.2f}" if "native" in record["milliseconds"] else "-"
    registers = " / ".join(str(record["registers"].get(s) or "-") for s in ("native", "translated"))
    return f"{line}{ratio:>7}{registers:>11}  {verdict_on(record)}"


def serve(tasks: deque[Task], records: list[Record], settings: Record) -> None:
    """Feeds one worker, and replaces it when it fails. A case is then tried level by level."""
    command = [sys.executable, "-m", "bench.cuda.worker", json.dumps(settings)]
    # The driver says how many registers a kernel has only when it really compiles it.
    environment = {**os.environ, "CUDA_CACHE_DISABLE": "1", "OMP_NUM_THREADS": "1"}
    pipes: Any = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    while tasks:
        with subprocess.Popen(command, cwd=ROOT, env=environment, **pipes) as worker:
            assert worker.stdin and worker.stdout
            while True:
                try:
                    name, levels = tasks.popleft()
                except IndexError:
                    return
                print(name, *levels, file=worker.stdin, flush=True)
                line = worker.stdout.readline()
                answer = json.loads(line) if line else f"the worker ended with {worker.wait()}"
                has_failed = isinstance(answer, str)
                if has_failed and len(levels) > 1:
                    tasks.extend((name, [level]) for level in levels)
                    break
                found = (
                    [{"name": name, "level": levels[0], "error": answer}] if has_failed else answer
                )
                records += found
                print("".join(line_for(record) + "\n" for record in found), end="", flush=True)
                if has_failed:
                    break


def summary_of(records: list[Record]) -> str:
    timed = [record for record in records if "ulps" in record]
    lines = []
    for label, levels in [*((f"-{level}", [level]) for level in LEVELS), ("all", list(LEVELS))]:
        if some := [record for record in timed if record["level"] in levels]:
            worst = max(some, key=ratio_of)
            lines.append(
                f"{label}: geometric mean {statistics.geometric_mean(map(ratio_of, some)):.3f}, "
                f"worst {ratio_of(worst):.2f} ({worst['name']} -{worst['level']}), "
                f"same bits in {sum(record['ulps'] == 0 for record in some)} of {len(some)}"
            )
    devices = {record["device"] for record in records if "device" in record}
    failures = sum("error" in record for record in records)
    return "\n".join([*lines, f"{failures} of {len(records)} failed, on {', '.join(devices)}"])


def measure(options: argparse.Namespace, names: list[str]) -> bool:
    started = time.monotonic()
    tasks = deque((name, options.level or list(LEVELS)) for name in names)
    records: list[Record] = []
    if options.save:
        options.save.mkdir(parents=True, exist_ok=True)
    print(HEADING, flush=True)
    with tempfile.NamedTemporaryFile() as lock, ThreadPoolExecutor(options.workers) as pool:
        settings = {name: getattr(options, name) for name in ("device", "small", "patience")}
        settings |= {"folder": str(options.folder.resolve()), "lock": lock.name}
        settings["save"] = options.save and str(options.save.resolve())
        for served in [
            pool.submit(serve, tasks, records, settings) for _ in range(options.workers)
        ]:
            served.result()
    print(f"{summary_of(records)}, in {time.monotonic() - started:.0f} s")
    if options.json:
        options.json.write_text(json.dumps(records))
    return not any("error" in record or record.get("unlike_reference") for record in records)


def make_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="python3 -m bench.cuda.compare", description=__doc__)
    steps = parser.add_subparsers(dest="step", required=True)
    first = steps.add_parser("prepare", help="write PTX and translations; needs dcl and nvcc")
    second = steps.add_parser("measure", help="run them; needs NVIDIA's driver and NumPy")
    for step in (first, second):
        step.add_argument("folder", type=Path)
        step.add_argument(
            "names", nargs="*", help="kernels, or parts of their names (default: all)"
        )
    build = Path(os.environ.get("DCL_BUILD_DIR", ROOT / "build"))
    first.add_argument("--dcl", type=Path, default=build / "bin" / "dcl")
    second.add_argument("--level", action="append", choices=LEVELS)
    second.add_argument("--small", action="store_true", help="use the tests' sizes and references")
    second.add_argument("--device", choices=["gpu", "cpu"], default="gpu", help="a CPU runs no PTX")
    second.add_argument("--workers", type=int, default=min(6, os.cpu_count() or 1))
    second.add_argument("--patience", type=int, default=10, help="seconds for a case on the device")
    second.add_argument(
        "--save", type=Path, metavar="FOLDER", help="keep the driver's PTX and logs"
    )
    second.add_argument("--json", type=Path, metavar="FILE", help="keep every figure")
    return parser


def main() -> int:
    parser = make_parser()
    options = parser.parse_args()
    names = [name for name in CASES if any(part in name for part in options.names or [""])]
    if not names:
        parser.error(f"no kernel has such a name; there are {', '.join(CASES)}")
    if options.step == "prepare":
        return int(not prepare(options.dcl, options.folder, [CASES[name] for name in names]))
    if not (options.folder / "manifest.json").exists():
        parser.error(f"{options.folder} has not been prepared")
    return int(not measure(options, names))


if __name__ == "__main__":
    sys.exit(main())
