"""Times dcl's heat program against a stand-in for SnuCL. The stand-in is not SnuCL."""

from typing import ClassVar

from bench import comparison
from bench.comparison import Variant
from bench.heat.compare import KERNEL, Heat, read_options


class HostRankHeat(Heat):
    BASELINE_NAME: ClassVar[str] = "stand-in"
    VARIANTS: ClassVar[dict[str, Variant]] = {"plain": ([], []), "basic": ([], ["--basic"])}

    def variants(self) -> list[str]:
        return ["plain", "basic"] if self.devices == "cpu" else ["plain"]


def main() -> None:
    given = read_options(HostRankHeat, __doc__)
    title = "heat against a stand-in for SnuCL"
    comparison.compare(title, HostRankHeat, given, [given.kernel or KERNEL])


if __name__ == "__main__":
    main()
