"""The tutorial's files and commands, taken from the page itself."""

import os
import re
import sys
from pathlib import Path

from harness import DCL, ROOT, execute


def test_the_tutorial_works_as_written():
    blocks = re.findall(r"```(\w*)\n(.*?)```", (ROOT / "docs" / "tutorial.md").read_text(), re.S)
    Path("wave.cl").write_text(dict(blocks)["c"])
    Path("wave.dcl").write_text(dict(blocks)["dcl"])
    script = "".join(text for language, text in blocks if language == "sh")
    path = f"{DCL.parent}:{Path(sys.executable).parent}:{os.environ['PATH']}"
    stdout = execute(["sh", "-ec", script], env={"PATH": path}).succeeded().stdout
    assert "the same bits in 4 frames" in stdout
    assert Path("four.xdmf").exists()
