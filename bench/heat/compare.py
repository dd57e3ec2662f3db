"""Times dcl's heat program against the hand-written one."""

import argparse
from pathlib import Path
from typing import ClassVar

from bench import comparison
from bench.comparison import ROOT, YIELDING, Programs, Variant

KERNEL = ROOT / "examples/heat/heat.cl"


class Heat(Programs):
    VARIANTS: ClassVar[dict[str, Variant]] = {
        "overlap": ([], []),
        "no-overlap": ([], ["--no-overlap"]),
        "overlap-yield": (YIELDING, []),
        "basic": ([], ["--basic", "--no-overlap"]),
        "basic-overlap": ([], ["--basic"]),
    }

    def variants(self) -> list[str]:
        """One rank has no halos to overlap."""
        names = ["no-overlap"] if self.ranks == 1 else ["overlap", "no-overlap"]
        if self.devices == "cpu":
            names += ["basic"] if self.ranks == 1 else ["overlap-yield", "basic", "basic-overlap"]
        return names

    def small_case(self) -> tuple[int, int]:
        """A plate that does not divide evenly."""
        return 67 * self.ranks + 2, 75


def read_options(kind: type[Heat], about: str | None) -> argparse.Namespace:
    parser = comparison.make_parser(kind, about, n=4096, steps=200)
    parser.add_argument(
        "--kernel",
        type=Path,
        help="the file that dcl's program was built with, if not examples/heat's",
    )
    return parser.parse_args()


def main() -> None:
    given = read_options(Heat, __doc__)
    comparison.compare("heat", Heat, given, [given.kernel] if given.kernel else [])


if __name__ == "__main__":
    main()
