"""Runs piglit's OpenCL tests on the plain device and under `dcl exec`, and lists what fails."""

import argparse
import ast
import gzip
import re
import subprocess
import sys
import sysconfig
import tempfile
from collections import Counter
from pathlib import Path
from xml.etree import ElementTree

PIGLIT = Path("/usr/lib") / str(sysconfig.get_config_var("MULTIARCH")) / "piglit"
PATIENCE = 120


def commands(with_generated: bool) -> dict[str, list[str]]:
    with gzip.open(PIGLIT / "tests/cl.xml.gz") as listing:
        tests = ElementTree.parse(listing).getroot()
    found = {}
    for test in tests:
        given = {option.attrib["name"]: ast.literal_eval(option.attrib["value"]) for option in test}
        program, *words = given.get("command") or ["cl-program-tester", given["filename"]]
        if with_generated or not any("generated_tests" in word for word in words):
            found[test.attrib["name"]] = [str(PIGLIT / "bin" / program), *words]
    return found


def verdict_of(command: list[str]) -> str:
    try:
        done = subprocess.run(command, cwd=PIGLIT, capture_output=True, timeout=PATIENCE)
    except subprocess.TimeoutExpired:
        return "hang"
    said = re.findall(rb'PIGLIT: {"result": "(\w+)"', done.stdout)
    return said[-1].decode() if said else "crash"


def verdicts_in(record: Path) -> dict[str, str]:
    return dict(line.split("\t") for line in record.read_text().splitlines())


def run_rest(tests: dict[str, list[str]], record: Path, has_ranks: bool) -> None:
    """A test counts as a crash until it has ended. After a failure the ranks may have gone."""
    for name in [name for name in tests if name not in verdicts_in(record)]:
        with record.open("a") as file:
            print(name, "crash", sep="\t", file=file, flush=True)
            print(name, verdict := verdict_of(tests[name]), sep="\t", file=file)
        if has_ranks and verdict not in ("pass", "skip"):
            return


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("dcl", help="the command")
    parser.add_argument("--ranks", default="3")
    parser.add_argument(
        "--generated", action="store_true", help="with those for built-in functions"
    )
    parser.add_argument("--record", type=Path, help=argparse.SUPPRESS)
    given = parser.parse_args()
    tests = commands(given.generated)
    if given.record:
        return run_rest(tests, given.record, has_ranks=True)

    with tempfile.TemporaryDirectory() as folder:
        records = {side: Path(folder) / side for side in ("dcl", "plain")}
        for record in records.values():
            record.touch()
        inner = [sys.executable, __file__, *sys.argv[1:], "--record", str(records["dcl"])]
        while (done := len(verdicts_in(records["dcl"]))) < len(tests):
            subprocess.run([given.dcl, "exec", "-n", given.ranks, "--quiet", "--", *inner])
            if len(verdicts_in(records["dcl"])) == done:
                sys.exit("error: `dcl exec` does not start")
        run_rest(tests, records["plain"], has_ranks=False)
        found = {side: verdicts_in(record) for side, record in records.items()}
    for side, verdicts in found.items():
        print(side, dict(Counter(verdicts.values())))
    for name in tests:
        if {verdicts[name] for verdicts in found.values()} not in ({"pass"}, {"skip"}):
            print(f"{name}: dcl {found['dcl'][name]}, plain {found['plain'][name]}")


if __name__ == "__main__":
    main()
