"""Infers meta-functions for many random kernels, and checks them.

python3 -m tests.infer.sweep --kernels 3000 --jobs 16 [--verify] [--cuda], with tests/jobs in
PYTHONPATH. Brute force always judges them, and with --verify so does `dcl verify`.
"""

import argparse
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path

from harness import DCL, execute, set_options
from tests.infer import brute_force, random_kernels


@dataclass
class Tally:
    kernels: int = 0
    # By what groups declare, against what they touch.
    exact: int = 0
    within_twice: int = 0
    left_whole: int = 0
    faults: list[str] = field(default_factory=list)

    def __add__(self, other: "Tally") -> "Tally":
        return Tally(
            *(a + b for a, b in zip(vars(self).values(), vars(other).values(), strict=True))
        )


def try_batch(
    seed: int, count: int, folder: Path, *, is_cuda: bool = False, verifies: bool = False
) -> Tally:
    made = random_kernels.batch(seed, count, is_cuda)
    spec = made.write(folder)
    inferred = execute([DCL, "infer", spec], timeout=900).succeeded().stdout
    (folder / "inferred.dcl").write_text(inferred)
    verdicts = brute_force.verdicts(made, inferred, folder)
    tally = Tally(
        count, faults=[f"seed {seed}, {v.kernel}: {v.fault}" for v in verdicts if v.fault]
    )
    for kernel in made.kernels:
        own = [one for one in verdicts if one.kernel == kernel.name]
        touched, declared = sum(one.touched for one in own), sum(one.declared for one in own)
        tally.left_whole += not own
        tally.exact += bool(own) and declared == touched
        tally.within_twice += bool(own) and declared <= 2 * touched
    # The same text, written in the spec, must pass the checker and draw no warning.
    (folder / "written.dcl").write_text(spec.read_text() + inferred)
    outcomes = [execute([DCL, "check", folder / "written.dcl", *set_options(made.settings)])]
    tally.faults += [f"seed {seed}: {outcomes[0].stderr}"] * bool(outcomes[0].stderr)
    if verifies:
        outcomes.append(execute([DCL, "verify", spec, *set_options(made.settings)], timeout=3600))
    tally.faults += [f"seed {seed}: {one.stderr}" for one in outcomes if one.code != 0]
    return tally


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kernels", type=int, default=3000)
    parser.add_argument("--batch", type=int, default=50, help="kernels to a spec")
    parser.add_argument("--seed", type=int, default=100, help="of the first spec")
    parser.add_argument("--jobs", type=int, default=1)
    parser.add_argument("--verify", action="store_true")
    parser.add_argument("--cuda", action="store_true")
    parser.add_argument("--keep", type=Path, help="a folder in which to leave the files")
    given = parser.parse_args()

    def one_batch(seed: int) -> Tally:
        with tempfile.TemporaryDirectory() as temporary:
            folder = (given.keep or Path(temporary)) / str(seed)
            folder.mkdir(parents=True, exist_ok=True)
            return try_batch(seed, given.batch, folder, is_cuda=given.cuda, verifies=given.verify)

    total = Tally()
    with ThreadPoolExecutor(given.jobs) as pool:
        for tally in pool.map(
            one_batch, range(given.seed, given.seed + given.kernels // given.batch)
        ):
            total += tally
            print(
                *tally.faults,
                f"{total.kernels} kernels, {len(total.faults)} faults: {total.exact} exact, "
                f"{total.within_twice} within twice, {total.left_whole} with no meta-function",
                sep="\n",
                flush=True,
            )
    return 1 if total.faults else 0


if __name__ == "__main__":
    sys.exit(main())
