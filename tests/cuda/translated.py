"""Translates CUDA or PTX with `dcl translate`, and runs the text plainly on one device."""

import functools
import tempfile
from pathlib import Path

import one_device
from harness import Outcome, dcl


def translate(source: str, suffix: str = ".ptx", options: str = "", compiler: str = "") -> Outcome:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / f"kernels{suffix}"
        path.write_text(source)
        given = [f"--options={options}"] if options else []
        return dcl("translate", path, *given, env={"DCL_NVCC": compiler or None})


@functools.cache
def text_of(source: str, suffix: str = ".ptx", options: str = "", compiler: str = "") -> str:
    return translate(source, suffix, options, compiler).succeeded().stdout


def launch(text: str, kernel: str, arguments: list[object], groups: int, *local: int) -> None:
    one_device.launch(text, kernel, arguments, (groups * local[0], *local[1:]), local)
