"""Times dcl's n-body program against the hand-written one."""

from typing import ClassVar

from bench import comparison
from bench.comparison import ROOT, Programs, Variant

SOURCES = [ROOT / "examples/nbody/nbody.cl", ROOT / "bench/nbody/seed.cl"]


class Bodies(Programs):
    VARIANTS: ClassVar[dict[str, Variant]] = {"plain": ([], []), "basic": ([], ["--basic"])}
    DATASET: ClassVar[str] = "position"

    def variants(self) -> list[str]:
        return ["plain", "basic"] if self.devices == "cpu" else ["plain"]

    def small_case(self) -> tuple[int, int]:
        """The last group is not full."""
        return 64 * self.ranks + 71, 9


def main() -> None:
    given = comparison.make_parser(Bodies, __doc__, n=2048, steps=50).parse_args()
    comparison.compare("n-body", Bodies, given, SOURCES)


if __name__ == "__main__":
    main()
