"""Translates CUDA or PTX with `dcl translate`, and runs the text plainly on one device."""

from pathlib import Path

import one_device
from harness import Environment, Outcome, dcl

PTX_HEAD = ".version 8.0\n.target sm_90\n.address_size 64\n"


def translate_ptx(text: str) -> Outcome:
    Path("k.ptx").write_text(text)
    return dcl("translate", "k.ptx")


def text_of(source: Path, options: str, compiler: Environment) -> str:
    return dcl("translate", source, f"--options={options}", env=compiler).succeeded().stdout


def launch(text: str, kernel: str, arguments: list[object], groups: int, threads: int) -> None:
    one_device.launch(text, kernel, arguments, (groups * threads,), (threads,))
