"""Finds names that stand for two different types.

Usage: type_clashes.py FILE...
A linker keeps one copy of each inline member, whichever type it came from, and says nothing. The
files are formatted, so a type outside any function or class starts in the first column.
"""

import collections
import re
import sys
from collections.abc import Iterator
from pathlib import Path

NAMESPACE = re.compile(r"namespace ?([\w:]*) \{$")
DEFINITION = re.compile(
    r"(?:class|struct|union|enum(?: class)?) (?:\[\[\w+\]\] )?([\w:]+)(?: [^;]*)?(?:\{.*)?$"
)


def shared_types_in(text: str) -> Iterator[tuple[str, int]]:
    """The whole name and the line of each type that other files could see."""
    scopes: list[str] = []
    for number, line in enumerate(text.splitlines(), 1):
        if opened := NAMESPACE.match(line):
            scopes.append(opened[1])
        elif line.startswith("} // namespace"):
            scopes.pop()
        elif (defined := DEFINITION.match(line)) and scopes and all(scopes):
            yield "::".join([*scopes, defined[1]]), number


def main() -> int:
    places = collections.defaultdict(list)
    for file in sys.argv[1:]:
        for name, line in shared_types_in(Path(file).read_text()):
            places[name].append(f"{file}:{line}")
    clashes = {name: found for name, found in places.items() if len(found) > 1}
    for name, found in clashes.items():
        print(f"{found[0]}: error: {name} is also defined at {', '.join(found[1:])}")
    return 1 if clashes else 0


if __name__ == "__main__":
    sys.exit(main())
