"""Applies each instruction to awkward operands natively and translated, and judges both."""

import argparse
import subprocess
import sys
from pathlib import Path
from typing import Any

import numpy as np

from bench.cuda import native, translated
from bench.cuda.arguments import Buffers
from tests.cuda.corpus.case import Launch, zeros
from tests.cuda.instruction_kernels import inputs_for, mistakes, ptx_for
from tests.cuda.instruction_model import FAMILIES

ROWS = 2048


def prepare(dcl: Path, folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for family, cases in FAMILIES.items():
        ptx = folder / f"{family}.ptx"
        ptx.write_text(ptx_for(cases))
        subprocess.run([dcl, "translate", ptx, "-o", ptx.with_suffix(".cl")], check=True)


def results_of(kernel: native.Kernel | translated.Kernel, family: str) -> np.ndarray:
    cases = FAMILIES[family]
    results = np.empty((ROWS, len(cases)), np.uint64)
    arguments = {"inputs": inputs_for(cases, ROWS), "results": zeros(np.uint64, *results.shape)}
    launch = Launch((ROWS // 32,), (32,), arguments, dict)
    buffers = Buffers(kernel.device, launch)
    kernel.bind(launch, buffers)
    buffers.reset_outputs()
    kernel.launch()
    buffers.read_outputs({"results": results})
    return results


def measure(folder: Path) -> bool:
    devices: Any = native.Device(), translated.Device("gpu")
    is_right = True
    for family, cases in FAMILIES.items():
        own = results_of(native.Kernel(devices[0], folder / f"{family}.ptx", "apply"), family)
        other = results_of(translated.Kernel(devices[1], folder / f"{family}.cl"), family)
        faults = [f"native: {line}" for line in mistakes(cases, own)]
        faults += [f"translated: {cases[i].text}" for i in np.flatnonzero((own != other).any(0))]
        print(f"{family}: {len(cases)} forms, {len(faults)} faults", *faults, sep="\n  ")
        is_right &= not faults
    return is_right


def main() -> int:
    parser = argparse.ArgumentParser(prog="python3 -m bench.cuda.instructions", description=__doc__)
    parser.add_argument("step", choices=["prepare", "measure"])
    parser.add_argument("folder", type=Path)
    parser.add_argument("--dcl", type=Path, default=Path("build/bin/dcl"))
    options = parser.parse_args()
    if options.step == "measure":
        return int(not measure(options.folder))
    prepare(options.dcl, options.folder)
    return 0


if __name__ == "__main__":
    sys.exit(main())
