"""The parameters with which each example is timed."""

from dataclasses import dataclass

from examples.support.catalogue import Parameters


@dataclass(frozen=True)
class Sizes:
    # About 4 s on one core.
    cpu: Parameters
    # The changes to `cpu` that make the small job, which does `small_work` of the work.
    small: Parameters
    # About 0.4 s on an H100, by estimate.
    gpu: Parameters
    small_work: float = 1 / 16

    @property
    def small_job(self) -> Parameters:
        return {**self.cpu, **self.small}


SIZES = {
    "backprop": Sizes(
        cpu={"n": 1 << 18, "hidden": 64, "epochs": 24},
        small={"n": 1 << 14},
        gpu={"n": 1 << 20, "hidden": 256, "epochs": 1000, "rate": 0.1},
    ),
    # Every level visits every vertex, so both CPU jobs stop at the same one.
    "bfs": Sizes(
        cpu={"n": 1536**2, "most_levels": 700},
        small={"n": 384**2},
        gpu={"n": 2048**2},
    ),
    "binomial": Sizes(
        cpu={"n": 1 << 14, "steps": 512},
        small={"n": 1 << 10},
        gpu={"n": 1 << 18, "steps": 2048},
    ),
    # A sixteenth of the keys take fewer passes too.
    "bitonic": Sizes(
        cpu={"bits": 22, "keep": 1024},
        small={"bits": 18},
        small_work=(18 * 19) / (22 * 23) / 16,
        gpu={"bits": 29, "keep": 1024},
    ),
    # Both CPU jobs take the same number of iterations.
    "cg": Sizes(
        cpu={"n": 512**2, "tolerance": 0, "most_iterations": 400},
        small={"n": 128**2},
        gpu={"n": 1024**2},
    ),
    "hash_search": Sizes(
        cpu={"count": 6, "batch": 1 << 21, "batches": 16},
        small={"batch": 1 << 17},
        gpu={"count": 6, "batch": 1 << 28, "batches": 40},
    ),
    "heat": Sizes(
        cpu={"n": 2048, "steps": 1000},
        small={"n": 512},
        gpu={"n": 3072, "steps": 10000},
    ),
    "histogram": Sizes(cpu={"n": 14336}, small={"n": 3584}, gpu={"n": 600000}),
    "hotspot": Sizes(
        cpu={"rows": 1536, "columns": 384, "steps": 720},
        small={"rows": 96},
        gpu={"rows": 2048, "columns": 2048, "steps": 20000},
    ),
    "kmeans": Sizes(
        cpu={"n": 1 << 20, "k": 64, "rounds": 15},
        small={"n": 1 << 16},
        gpu={"n": 1 << 20, "k": 256, "rounds": 1200},
    ),
    "lbm": Sizes(
        cpu={"nx": 32, "ny": 32, "nz": 256, "steps": 70},
        small={"nz": 16},
        gpu={"nx": 128, "ny": 128, "nz": 128, "steps": 3000},
    ),
    "lu": Sizes(
        cpu={"n": 2576, "keep": 1},
        small={"n": 1024},
        small_work=(1024 / 2576) ** 3,
        gpu={"n": 14336, "keep": 1},
    ),
    "mandelbrot": Sizes(
        cpu={"width": 1024, "height": 1024, "limit": 6000},
        small={"width": 256, "height": 256},
        gpu={"width": 2048, "height": 2048, "limit": 1000000},
    ),
    # One product does too little work for each byte to outweigh its files on a GPU.
    "matmul": Sizes(
        cpu={"m": 4096, "k": 1024, "n": 640},
        small={"m": 256},
        gpu={"m": 6144, "k": 6144, "n": 6144},
    ),
    "monte_carlo": Sizes(
        cpu={"paths": 1 << 19, "steps": 7},
        small={"paths": 1 << 15},
        gpu={"paths": 1 << 26, "steps": 128},
    ),
    "nbody": Sizes(
        cpu={"n": 8192, "steps": 10},
        small={"n": 2048},
        gpu={"n": 1 << 17, "steps": 40},
    ),
    "nearest": Sizes(
        cpu={"m": 20000, "n": 1 << 17},
        small={"n": 1 << 13},
        gpu={"m": 1 << 20, "n": 1 << 20},
    ),
    "stencil3d": Sizes(
        cpu={"nx": 64, "ny": 64, "nz": 512, "steps": 600},
        small={"nz": 32},
        gpu={"nx": 160, "ny": 160, "nz": 160, "steps": 12000},
    ),
}
