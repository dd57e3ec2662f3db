"""Times dcl's transpose against the hand-written one. n is a multiple of 16 times the ranks."""

from typing import ClassVar

from bench import comparison
from bench.comparison import ROOT, Programs, Variant

SOURCES = [ROOT / "bench/transpose/transpose.cl"]


class Transpose(Programs):
    VARIANTS: ClassVar[dict[str, Variant]] = {
        "no-overlap": ([], ["--no-overlap"]),
        "overlap": ([], []),
        "basic": ([], ["--basic", "--no-overlap"]),
        "basic-overlap": ([], ["--basic"]),
        "datatype": ([], ["--datatype", "--no-overlap"]),
        "basic-datatype": ([], ["--basic", "--datatype", "--no-overlap"]),
    }

    def variants(self) -> list[str]:
        if self.ranks == 1:
            return ["no-overlap", "basic"] if self.devices == "cpu" else ["no-overlap"]
        return list(self.VARIANTS) if self.devices == "cpu" else ["no-overlap", "overlap"]

    def small_case(self) -> tuple[int, int]:
        return 48 * self.ranks, 9


def main() -> None:
    given = comparison.make_parser(Transpose, __doc__, n=2048, steps=100).parse_args()
    comparison.compare("transpose", Transpose, given, SOURCES)


if __name__ == "__main__":
    main()
