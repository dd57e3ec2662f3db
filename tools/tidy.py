"""Runs clang-tidy on the units that hold the given files, skipping those that have passed before.

Usage: tidy.py BUILD_FOLDER FILE...
A header is checked through the files that include it.
"""

import functools
import hashlib
import json
import os
import re
import shlex
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

TIDY = "clang-tidy-15"
ROOT = Path(__file__).resolve().parent.parent
SETTINGS = ROOT / ".clang-tidy"
PASSED = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "dcl-tidy"


@dataclass(frozen=True)
class Unit:
    """What one call of the compiler takes: a file, or all those of a folder."""

    sources: list[Path]
    # The compiler and its flags, with no input or output.
    command: list[str]
    folder: Path


def unit_of(entry: dict[str, str]) -> Unit:
    file = Path(entry["file"]).resolve()
    names = re.findall(r'"(.*)"', file.read_text()) if file.name.startswith("unity-") else []
    command = shlex.split(entry["command"])
    return Unit(
        [ROOT / name for name in names] or [file],
        command[: command.index("-o")],
        Path(entry["directory"]),
    )


def joined(unit: Unit) -> tuple[str, list[str]]:
    """The unit as one text, since some checks pass over included files, and each line's place."""
    lines: list[str] = []
    places: list[str] = []
    included: set[str] = set()
    for source in unit.sources:
        own = source.read_text().splitlines()
        lines += ["" if line in included else line for line in own]
        places += [f"{source}:{number}" for number in range(1, len(own) + 1)]
        included |= {line for line in own if line.startswith("#include")}
    return "\n".join(lines) + "\n", places


@functools.cache
def digest(path: Path) -> str:
    return hashlib.sha256(path.read_bytes()).hexdigest()


@functools.cache
def tidy_version() -> str:
    return subprocess.check_output([TIDY, "--version"], text=True)


def fingerprint(unit: Unit, text: Path) -> str:
    """Covers all that the verdict depends on, and not the place of the checkout."""
    rule = subprocess.check_output([*unit.command, "-M", text], cwd=unit.folder, text=True)
    inputs = [unit.folder / name for name in shlex.split(rule.replace("\\\n", " "))[1:]]
    facts = [tidy_version(), *unit.command, *map(digest, [SETTINGS, *inputs])]
    return hashlib.sha256("\n".join(facts).replace(str(ROOT), "").encode()).hexdigest()


def passes(unit: Unit) -> bool:
    text, places = joined(unit)
    with tempfile.TemporaryDirectory() as scratch:
        file = Path(scratch, "unit.cpp")
        file.write_text(text)
        mark = PASSED / fingerprint(unit, file)
        if mark.exists():
            return True
        flags = [*unit.command[1:], "-Wno-unknown-warning-option"]
        done = subprocess.run(
            [TIDY, "--quiet", f"--config-file={SETTINGS}", file, "--", *flags],
            cwd=unit.folder,
            capture_output=True,
            text=True,
            check=False,
        )
    if done.returncode != 0:
        place = re.escape(str(file)) + r":(\d+)"
        print(
            re.sub(place, lambda at: places[int(at[1]) - 1], done.stdout + done.stderr), flush=True
        )
        return False
    mark.touch()
    return True


def main() -> int:
    wanted = {Path(name).resolve() for name in sys.argv[2:]}
    database = json.loads(Path(sys.argv[1], "compile_commands.json").read_text())
    units = [unit for unit in map(unit_of, database) if wanted.intersection(unit.sources)]
    PASSED.mkdir(parents=True, exist_ok=True)
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        verdicts = list(pool.map(passes, units))
    print(f"{sum(verdicts)} of {len(verdicts)} units are clean")
    return 0 if all(verdicts) else 1


if __name__ == "__main__":
    sys.exit(main())
