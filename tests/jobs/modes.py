"""Ways to run a job that take different paths through the runtime, and give the same bits."""

CPU = ("--devices", "cpu")

OVERLAPPED = {"DCL_OVERLAP": "always"}
# The path of a GPU: pinned memory, a second queue and packing kernels.
COPIED = {"DCL_CPU_MEMORY": "copied", "POCL_DEVICES": "pthread"}
TWO_DEVICES = {"POCL_DEVICES": "pthread pthread"}

MODES: list[dict[str, str]] = [
    OVERLAPPED,
    COPIED | OVERLAPPED,
    {},
    TWO_DEVICES | OVERLAPPED,
    COPIED,
    COPIED | TWO_DEVICES | OVERLAPPED,
]
