"""CUDA kernels in common styles. Beside each .cu file, a module gives its kernels' cases."""

import importlib

from tests.cuda.corpus.case import CASES, FOLDER

__all__ = ["CASES", "FOLDER"]

for _source in sorted(FOLDER.glob("*.cu")):
    importlib.import_module(f"{__name__}.{_source.stem}")
