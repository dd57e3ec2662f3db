"""Times dcl's heat program against the same kernel under StarPU-MPI."""

from typing import ClassVar

from bench import comparison
from bench.comparison import Variant
from bench.heat.compare import KERNEL, Heat, read_options

ONE_THREAD = ["--cpu-worker", "--one-thread"]


class StarPuHeat(Heat):
    BASELINE_NAME: ClassVar[str] = "StarPU"
    VARIANTS: ClassVar[dict[str, Variant]] = {
        "opencl-worker": ([], ["--no-overlap"]),
        "opencl-worker-overlap": ([], []),
        "cpu-worker-basic": ([], ["--cpu-worker", "--basic", "--no-overlap"]),
        "one-thread": ([], [*ONE_THREAD, "--no-overlap"]),
        "one-thread-basic": ([], [*ONE_THREAD, "--basic", "--no-overlap"]),
        "one-thread-basic-overlap": ([], [*ONE_THREAD, "--basic"]),
    }

    def variants(self) -> list[str]:
        return [v for v in self.VARIANTS if self.devices == "cpu" or v.startswith("opencl")]

    def mpirun(self, *command: object) -> str:
        """StarPU measures the machine once for each home, so each kind of worker has its own."""
        home = self.folder / f"starpu-{'--cpu-worker' in command:d}"
        return super().mpirun("-x", f"STARPU_HOME={home}", *command)


def main() -> None:
    given = read_options(StarPuHeat, __doc__)
    comparison.compare("heat against StarPU-MPI", StarPuHeat, given, [given.kernel or KERNEL])


if __name__ == "__main__":
    main()
