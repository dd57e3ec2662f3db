"""Libraries that stand in for a vendor's, when they are preloaded."""

from pathlib import Path

from harness import execute


def preload(source: str, *flags: str) -> str:
    """Builds a file of this folder into the test's own, and gives the library's path."""
    library = Path(source).with_suffix(".so").resolve()
    path = Path(__file__).with_name(source)
    execute(["cc", "-shared", "-fPIC", *flags, path, "-o", library]).succeeded()
    return str(library)
