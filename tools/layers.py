"""Finds includes that go against the order of the folders.

Usage: layers.py PAGE FILE...
The order is that of the folders in the first column of the page's tables. A file may include those
of its own folder, and of earlier ones. Other top-level folders are left out.
"""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

FIRST_CELL = re.compile(r"^\|([^|]*)\|", re.MULTILINE)
FOLDER = re.compile(r"`([\w/]+)/`")
INCLUDE = re.compile(r'#include "([^"]+)/[^"/]+"')


def folders_in(page: str) -> list[str]:
    return [name for cell in FIRST_CELL.findall(page) for name in FOLDER.findall(cell)]


def faults_in(file: Path, order: list[str]) -> Iterator[str]:
    own = str(file.parent)
    if own not in order:
        if file.parts[0] in {Path(folder).parts[0] for folder in order}:
            yield f"{file}: error: the architecture page does not list {own}/"
        return
    for number, line in enumerate(file.read_text().splitlines(), 1):
        if not (included := INCLUDE.match(line)):
            continue
        folder = re.sub("^dcl(?=/|$)", "include/dcl", included[1])
        if folder in order and order.index(folder) > order.index(own):
            yield f"{file}:{number}: error: {own}/ includes {folder}/, which comes after it"


def main() -> int:
    order = folders_in(Path(sys.argv[1]).read_text())
    faults = [fault for file in sys.argv[2:] for fault in faults_in(Path(file), order)]
    for fault in faults:
        print(fault)
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
