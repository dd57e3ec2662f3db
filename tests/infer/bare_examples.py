"""Runs the examples with their meta-functions deleted, beside the written ones.

python3 -m tests.infer.bare_examples [NAME...], with tests/jobs in PYTHONPATH, prints a table.
"""

import contextlib
import re
import shutil
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from examples.support import catalogue
from harness import build, read_datasets, run, set_options

NAMES = sorted(catalogue.names() + catalogue.cuda_names())


@dataclass(frozen=True)
class Run:
    bytes_sent: int
    is_cut: bool
    result: dict[str, np.ndarray]


def without_meta_functions(spec: str) -> str:
    bare, count = re.subn(r"^kernel .*?^\}\n", "", spec, flags=re.MULTILINE | re.DOTALL)
    assert count > 0
    assert " per " not in re.sub("#.*", "", bare)
    return bare


def written_and_inferred(name: str) -> tuple[Run, Run]:
    """The example's first test case on 4 ranks. It leaves files in the current folder."""
    example = catalogue.load(name)
    case = next(iter(example.TEST_CASES.values()))
    catalogue.write_input(example, case, Path("input.h5"))
    written = catalogue.spec_of(name)
    for source in written.parent.glob("*.c[lu]"):
        shutil.copy(source, ".")
    bare = Path(written.name)
    bare.write_text(without_meta_functions(written.read_text()))

    def run_of(spec: Path) -> Run:
        options = [*set_options(case), "--input", "input.h5", "--output", "result.h5"]
        outcome = run(build(spec, **case), 4, *options, "--fixed-plan").succeeded()
        sent = sum(rank["bytes_sent"] for rank in outcome.report["per_rank"])
        return Run(sent, "runs whole" not in outcome.stderr, read_datasets("result.h5"))

    return run_of(written), run_of(bare)


def main() -> None:
    print("| Example | Written | Inferred | Cut | Same bits |\n|---|---|---|---|---|")
    for name in sys.argv[1:] or NAMES:
        with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
            written, inferred = written_and_inferred(name)
        is_same = all(
            v.tobytes() == inferred.result[k].tobytes() for k, v in written.result.items()
        )
        row = [name, written.bytes_sent, inferred.bytes_sent, inferred.is_cut, is_same]
        print("|", " | ".join(map(str, row)), "|", flush=True)


if __name__ == "__main__":
    main()
