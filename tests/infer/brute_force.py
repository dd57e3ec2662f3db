"""Runs random kernels and their printed meta-functions as plain C++, and compares the two.

The compiler's hooks for a thread sanitiser report each access, so nothing of dcl takes part.
"""

import os
import re
from dataclasses import dataclass
from pathlib import Path

from harness import execute
from tests.infer.random_kernels import BUFFERS, FILLS, SHIM, Batch

HERE = Path(__file__).resolve().parent


@dataclass(frozen=True)
class Verdict:
    kernel: str
    # What is wrong, or "".
    fault: str
    # Elements, summed over the groups.
    touched: int
    declared: int


def _split(text: str) -> list[str]:
    """At the commas outside brackets."""
    parts, depth = [""], 0
    for c in text:
        depth += (c in "([") - (c in ")]")
        if c == "," and depth == 0:
            parts.append("")
        else:
            parts[-1] += c
    return parts


def _range(text: str) -> str:
    text = text.strip()
    if text == "*":
        return "whole()"
    if text.startswith("wrap("):
        return f"wrapped({_range(text[5:-1])})"
    ends, _, step = text.partition(" by ")
    if ".." not in ends:
        return f"through({ends}, {ends}, 1)"
    first, _, last = ends.partition("..")
    return f"through({first}, {f'({last[1:]}) - 1' if last[0] == '<' else last}, {step or 1})"


def _statement(text: str) -> str:
    word, _, rest = text.partition(" ")
    if word == "if":
        return f"if ({rest})"
    if word == "for":
        name, _, over = rest.partition(" in ")
        return f"for (long {name} : values_of({_range(over)}))"
    if word in ("unused", "split"):
        return ""
    calls = []
    for one in _split(rest):
        pointer, _, indices = one.strip()[:-1].partition("[")
        calls.append(
            f'declare("{word}", {pointer}, {{{", ".join(map(_range, _split(indices)))}}});'
        )
    return "".join(calls)


def meta_as_cpp(text: str) -> dict[str, str]:
    """For each kernel, a C++ function that declares what its meta-function does."""
    functions = {}
    pattern = r"^kernel (\w+) per (\w+) \((.*?)\) \{\n(.*?)^\}"
    for name, unit, ids, body in re.findall(pattern, text, re.MULTILINE | re.DOTALL):
        call = "get_global_id" if unit == "item" else "get_group_id"
        code = [f"long {one} = {call}({d});" for d, one in enumerate(ids.split(", "))]
        body = re.sub(r"\b(0x[0-9a-f]+|\d+)\b", r"\1L", re.sub(r"#.*", "", body))
        for line in map(str.strip, re.sub(r"\n *\|\|", " ||", body).splitlines()):
            if table := re.fullmatch(r"let (\w+) = (\{.*\})", line):
                code.append(f"const entries {table[1]}{{{table[2]}}};")
            elif line.startswith("let "):
                code.append(f"const long {line[4:]};")
            else:
                pieces = filter(None, map(str.strip, re.split(r"([{}])", line)))
                code += [piece if piece in "{}" else _statement(piece) for piece in pieces]
        functions[name] = f"void {name}() {{\n" + "\n".join(code) + "\n}\n"
    return functions


def _driver(made: Batch, functions: dict[str, str]) -> str:
    lines = ["namespace meta {", "long w, h, n, s, d, m;"]
    lines += ["struct { long small; entries shift; long step; } p;", "struct { long x, y; } v;"]
    lines += [f'pointer {name}{{"{name}"}};' for name, *_ in BUFFERS]
    lines += [*functions.values(), "}", "int main() {"]
    lines += [f"const long {name} = {value};" for name, value in made.settings.items()]
    for name, held, _, shape in BUFFERS:
        lines.append(f"buffer {name}({{{', '.join(shape)}}});")
        if name in FILLS:
            lines.append(
                f"for (long i = 0; i < {shape[0]}; ++i) {name}.as<{held}>()[i] = {FILLS[name]};"
            )
    lines += [f"meta::{name} = {name};" for name in "nsdm"]
    lines += ["meta::p = {-2, {{0, d, 1}}, s + 1};", "meta::v = {d, 4};"]
    lines += [f"meta::{name}.to = &{name};" for name, *_ in BUFFERS]
    passed = ", ".join(f"meta::{name}.to->as<{held}>()" for name, held, *_ in BUFFERS)
    lines.append(
        f"const auto run = [&](auto kernel) {{ return [&, kernel] {{ kernel({passed}, "
        "meta::w, meta::h,"
        " n, s, d, m, {-2, {0, int(d), 1}, uint(s + 1)}, {int(d), 4}); }; };"
    )
    for one in made.kernels:
        lines.append(f"meta::spare.to = &{'cols' if one.is_aliased else 'spare'};")
        for launch in one.launches if one.name in functions else []:
            lines.append(
                "meta::w = h, meta::h = w;" if launch.is_turned else "meta::w = w, meta::h = h;"
            )
            sizes = [
                *launch.groups,
                *launch.local,
                launch.offset,
                launch.offset * (one.dimensions - 1),
            ]
            lines.append(
                f'compare("{one.name}", {{{str(sizes)[1:-1]}}}, '
                f"run(&{one.name}), meta::{one.name});"
            )
    return "\n".join([*lines, "}", ""])


def verdicts(made: Batch, inferred: str, folder: Path) -> list[Verdict]:
    """One for each launch of a kernel that has a meta-function in `inferred`."""
    shim = f'#include "{HERE}/device.hpp"\n'
    words = "#define HELPER inline\n#define kernel\n#define global\n#define local static\n"
    words += "#define constant static const\n"
    (folder / "kernels.cpp").write_text(shim + words + SHIM + made.definitions())
    heads = re.findall(r"typedef struct.*|(?<=kernel )void .*\)", made.definitions())
    declarations = "".join(f"{head.replace('global ', '').rstrip(';')};\n" for head in heads)
    driver = _driver(made, meta_as_cpp(inferred))
    (folder / "driver.cpp").write_text(f'#include "{HERE}/oracle.hpp"\n{declarations}{driver}')
    compiler = [os.environ.get("CXX", "c++"), "-std=c++20", "-w", "-O0"]
    hooks = ["-fsanitize=thread", "-c", "-o", folder / "kernels.o"]
    execute([*compiler, *hooks, folder / "kernels.cpp"]).succeeded()
    execute(
        [*compiler, folder / "driver.cpp", folder / "kernels.o", "-o", folder / "oracle"]
    ).succeeded()
    lines = execute([folder / "oracle"]).succeeded().stdout.splitlines()
    fields = (line.split(" ", 3) for line in lines)
    return [
        Verdict(name, fault, int(touched), int(declared))
        for name, touched, declared, fault in fields
    ]
