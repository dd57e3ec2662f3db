"""Makes each spec that differs from a given one by one element less in one slice."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Narrowing:
    # As in "diffuse: src[y-1..y+1, x] 0 first": the slice, its dimension and the end that is lost.
    name: str
    kernel: str
    text: str


def closing(text: str, start: int) -> int:
    """The place of the bracket that closes the one at `start`."""
    depth = 0
    for at in range(start, len(text)):
        depth += (text[at] in "([{") - (text[at] in ")]}")
        if depth == 0:
            return at
    raise ValueError(text[start:])


def items_in(text: str, start: int) -> list[str]:
    """What the commas part, within the brackets that open at `start`."""
    items, depth = [""], 0
    for c in text[start + 1 : closing(text, start)]:
        depth += (c in "([{") - (c in ")]}")
        if c == "," and depth == 0:
            items.append("")
        else:
            items[-1] += c
    return [item.strip() for item in items]


def extents_of(spec: Path, kernel: str, pointer: str) -> list[str]:
    """Those of the buffer that the kernel's first launch passes."""
    text = spec.read_text()
    (name,) = re.findall(r'^source "(.*?)"', text, re.M)
    source = (spec.parent / name).read_text()
    (declared,) = re.finditer(rf"void\s+{kernel.split('<')[0]}\(", source)
    names = [re.findall(r"\w+", item)[-1] for item in items_in(source, declared.end() - 1)]
    launch = next(re.finditer(rf"^\s+{re.escape(kernel)}\(", text, re.M))
    # A CUDA source's variable is given the buffer of its own name.
    buffer = dict(zip(names, items_in(text, launch.end() - 1), strict=True)).get(pointer, pointer)
    return items_in(text, next(re.finditer(rf"^buffer .*?\b{buffer}\[", text, re.M)).end() - 1)


def narrower(index: str, extent: str) -> dict[str, str]:
    if index.startswith("wrap("):
        return {end: f"wrap({less})" for end, less in narrower(index[5:-1], extent).items()}
    ends = re.split(r"(\.\.<?)", f"0..<{extent}" if index == "*" else index)
    if len(ends) == 1:
        return {"only": f"{index}..<{index}"}
    first, sign, last = ends
    return {"first": f"({first}) + 1{sign}{last}", "last": f"{first}{sign}({last}) - 1"}


def narrowings(spec: Path) -> Iterator[Narrowing]:
    text = spec.read_text()
    for kernel in re.finditer(r"^kernel (\S+) per .*?\{", text, re.M):
        body = text[: closing(text, kernel.end() - 1)]
        starts = re.compile(r"(?:reads|writes|scatters|reduces\(.*?\)|(?<=\]),) +(\w+)\[")
        for found in starts.finditer(body, kernel.end()):
            start, end = found.end(), closing(text, found.end() - 1)
            indices = items_in(text, start - 1)
            extents = extents_of(spec, kernel[1], found[1])
            if len(indices) == 1:
                extents = [" * ".join(f"({extent})" for extent in extents)]
            options = [
                narrower(index, extent) for index, extent in zip(indices, extents, strict=True)
            ]
            # A slice loses all of itself with any single index, so the first stands for them all.
            singles = [d for d, ends in enumerate(options) if "only" in ends]
            for d, ends in enumerate(options):
                for lost, index in ends.items() if d not in singles[1:] else ():
                    changed = ", ".join([*indices[:d], index, *indices[d + 1 :]])
                    yield Narrowing(
                        f"{kernel[1]}: {found[1]}[{text[start:end]}] {d} {lost}",
                        kernel[1],
                        text[:start] + changed + text[end:],
                    )
