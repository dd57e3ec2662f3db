"""The check that a folder includes only those before it."""

import sys
from pathlib import Path

from harness import ROOT, execute

PAGE = """| Folder | Its job |
|---|---|
| `code/low/` | Knows nothing of `code/high/`. |
| `code/high/` | |
"""
FILES = {
    "code/high/down.cpp": '#include "code/low/up.hpp"\n#include "code/high/down.hpp"\n',
    "code/low/up.hpp": '#pragma once\n#include "code/high/down.hpp"\n',
    "code/low/loose.hpp": "namespace dcl {\n\nstruct loose {};\n",
    "code/new/stray.cpp": "",
    "tests/any.cpp": '#include "code/high/down.hpp"\n',
}


def test_an_include_of_a_later_folder_fails_and_so_do_an_unlisted_folder_and_loose_types():
    for name, text in (FILES | {"page.md": PAGE}).items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text(text)
    check = [sys.executable, ROOT / "tools/layers.py", "page.md"]

    execute([*check, "code/high/down.cpp", "tests/any.cpp"]).succeeded()
    outcome = execute([*check, *FILES])

    assert outcome.code == 1
    assert outcome.stdout.splitlines() == [
        "code/low/up.hpp:2: error: code/low/ includes code/high/, which comes after it",
        "code/low/loose.hpp: error: its types belong in the namespace dcl::low",
        "code/new/stray.cpp: error: the architecture page does not list code/new/",
    ]
