"""A job that runs in the background, so that a test can watch it and send it signals."""

import contextlib
import os
import signal
import subprocess
import tempfile
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from harness import Environment, Outcome, environment
from mpi_settings import RANK_VARIABLE, session_folder

PATIENCE = 120


def wait_until(condition: Callable[[], object], what: str) -> None:
    deadline = time.monotonic() + PATIENCE
    while True:
        spent = time.process_time()
        if condition():
            return
        assert time.monotonic() < deadline, f"waited {PATIENCE} s for {what}"
        # A costly condition must not take the job's core.
        time.sleep(max(0.001, 5 * (time.process_time() - spent)))


def _about(pid: int | str, name: str) -> str:
    try:
        return Path("/proc", str(pid), name).read_text(errors="replace")
    except OSError:
        return ""


def state(pid: int) -> str:
    """As in `ps`: T is stopped. It is empty once the process has ended."""
    return _about(pid, "stat").rpartition(") ")[2][:1].replace("Z", "")


class LiveJob:
    """The command leads a process group. Leaving the `with` block kills all that it started."""

    def __init__(
        self, command: Sequence[object], env: Environment | None = None, **popen: Any
    ) -> None:
        self._folder = tempfile.TemporaryDirectory(prefix="dcl-live-")
        self._stdout = Path(self._folder.name, "stdout")
        self._stderr = Path(self._folder.name, "stderr")
        # Its processes inherit these, and the first tells them from any other job's. Open MPI's
        # files go where they are removed even if it is killed.
        own = session_folder(self._folder.name)
        self._mark = f"OMPI_MCA_orte_tmpdir_base={self._folder.name}"
        with self._stdout.open("w") as stdout, self._stderr.open("w") as stderr:
            usual: dict[str, Any] = {
                "stdin": subprocess.DEVNULL,
                "stdout": stdout,
                "stderr": stderr,
                "process_group": 0,
            }
            self.process = subprocess.Popen(
                [str(word) for word in command],
                env=environment(own | dict(env or {})),
                **usual | popen,
            )

    def __enter__(self) -> "LiveJob":
        return self

    def __exit__(self, *_: object) -> None:
        while left := self.processes():
            for pid in left:
                with contextlib.suppress(ProcessLookupError):
                    os.kill(pid, signal.SIGKILL)
        self.process.wait()
        self._folder.cleanup()

    def processes(self) -> dict[int, list[str]]:
        """Those of the job that are alive, each with its environment."""
        pids = filter(str.isdigit, os.listdir("/proc"))
        found = {int(pid): _about(pid, "environ").split("\0") for pid in pids}
        return {pid: variables for pid, variables in found.items() if self._mark in variables}

    def ranks(self) -> dict[int, int]:
        """The process of each rank that has started. A rank's own children come after it."""
        found: dict[int, int] = {}
        for pid, variables in self.processes().items():
            for variable in variables:
                if variable.startswith(f"{RANK_VARIABLE}="):
                    found.setdefault(int(variable.partition("=")[2]), pid)
        return found

    def stdout(self) -> str:
        return self._stdout.read_text(errors="replace")

    def stderr(self) -> str:
        return self._stderr.read_text(errors="replace")

    def has_ended(self) -> bool:
        return self.process.poll() is not None

    def wait_until(self, condition: Callable[[], object], what: str) -> None:
        """Fails if the job ends first."""
        wait_until(lambda: condition() or self.has_ended(), what)
        assert not self.has_ended(), f"exit code {self.process.returncode}\n{self.stderr()}"

    def outcome(self) -> Outcome:
        wait_until(self.has_ended, "the job to end")
        return Outcome(self.process.returncode, self.stdout(), self.stderr())
