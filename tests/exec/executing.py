"""Runs host programs under `dcl exec`."""

import json
import os
import sys
from dataclasses import replace
from pathlib import Path

from harness import DCL, ROOT, execute

PYTHON = {"PYOPENCL_NO_CACHE": "1", "PYTHONPATH": f"{ROOT}:{ROOT / 'tests/jobs'}"}
PRELUDE = "import numpy as np, pyopencl as cl\nfrom tests.exec.inside.device import *\n"
# A driver that has been built with a sanitizer needs that loaded first.
LIBRARIES = os.environ.get("DCL_TEST_PRELOAD")
PRELOAD = ["env", f"LD_PRELOAD={LIBRARIES}"] if LIBRARIES else []


def executed(ranks, *command, options=(), env=None, timeout=300):
    """With the report, if one was written."""
    report = Path("report.json")
    report.unlink(missing_ok=True)
    words = [DCL, "exec", "-n", ranks, "--report", report, *options, "--", *PRELOAD, *command]
    outcome = execute(words, env=PYTHON | (env or {}), timeout=timeout)
    return replace(outcome, report=json.loads(report.read_text()) if report.exists() else None)


def script(text):
    """A host program in Python, which has the names of inside/device.py."""
    return [*PRELOAD, sys.executable, "-c", PRELUDE + text]
