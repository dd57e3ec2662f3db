"""Finds includes that go against the order of the folders, and namespaces that are not theirs.

Usage: layers.py PAGE FILE...
The order is that of the folders in the first column of the page's tables. A file may include those
of its own folder, and of earlier ones. Other top-level folders are left out.
A header's types lie in the namespace of its folder, which is `dcl` itself for those that all use.
"""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

FIRST_CELL = re.compile(r"^\|([^|]*)\|", re.MULTILINE)
FOLDER = re.compile(r"`([\w/]+)/`")
INCLUDE = re.compile(r'#include "([^"]+)/[^"/]+"')
LOOSE_TYPE = re.compile(
    r"^namespace dcl \{\n(?:(?!\} // namespace).*\n)*?(class|struct|enum) ", re.MULTILINE
)
SHARED_BY_ALL = {"core", "include"}


def folders_in(page: str) -> list[str]:
    return [name for cell in FIRST_CELL.findall(page) for name in FOLDER.findall(cell)]


def faults_in(file: Path, order: list[str]) -> Iterator[str]:
    own = str(file.parent)
    if own not in order:
        if file.parts[0] in {Path(folder).parts[0] for folder in order}:
            yield f"{file}: error: the architecture page does not list {own}/"
        return
    text = file.read_text()
    if file.suffix == ".hpp" and file.parts[0] not in SHARED_BY_ALL and LOOSE_TYPE.search(text):
        yield f"{file}: error: its types belong in the namespace dcl::{file.parent.name}"
    for number, line in enumerate(text.splitlines(), 1):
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
