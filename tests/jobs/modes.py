"""Ways to run a job that take different paths through the runtime, and give the same bits."""

CPU = ("--devices", "cpu")

OVERLAPPED = {"DCL_OVERLAP": "always"}
# The path of a GPU: pinned memory, a second queue and packing kernels.
COPIED = {"DCL_CPU_MEMORY": "copied", "POCL_DEVICES": "pthread"}
TWO_DEVICES = {"POCL_DEVICES": "pthread pthread"}
# Threads, and short launches in the rank's own thread, as on a node with cores to spare.
THREADED = {"POCL_DEVICES": "basic pthread", "POCL_MAX_PTHREAD_COUNT": "2"}
DEEP = {"DCL_HALO_DEPTH": "4"}
TILED = {"DCL_TILE_BYTES": "64"}
# Even small gaps are left out: by folds if the memory is copied, and otherwise by pages.
COMPACT = {"DCL_STORAGE": "compact"}
# Cuts move every few launches, and launches are dealt anew as soon as a worker is idle.
ALWAYS_BALANCED = {"DCL_BALANCE": "always"}

MODES: list[dict[str, str]] = [
    OVERLAPPED | DEEP,
    COPIED | OVERLAPPED | DEEP | COMPACT,
    THREADED | DEEP | TILED,
    TWO_DEVICES | OVERLAPPED | TILED | COMPACT,
    COPIED | COMPACT,
    COPIED | TWO_DEVICES | OVERLAPPED,
]
