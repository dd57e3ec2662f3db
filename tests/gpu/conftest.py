"""How the processes that run these tests share one GPU, and the results that they compare with."""

import contextlib
import fcntl
import os
import sys
from pathlib import Path

import pytest

from harness import execute
from mpi_settings import session_folder
from tests.gpu.on_gpu import HAS_GPU


def pytest_collection_modifyitems(items):
    """Tests that need the GPU to themselves come last, so that few others wait for them."""
    items.sort(key=lambda item: item.get_closest_marker("alone") is not None)


@contextlib.contextmanager
def locked(path, kind=fcntl.LOCK_EX):
    with open(path, "w") as file:
        fcntl.flock(file, kind)
        yield


@pytest.fixture(scope="session")
def common_folder(tmp_path_factory):
    own = tmp_path_factory.getbasetemp()
    return own.parent if "PYTEST_XDIST_WORKER" in os.environ else own


@pytest.fixture(scope="session")
def once(common_folder):
    """Gives the folder of a name, in which the first process to ask has called `make`."""

    def folder_of(name, make):
        folder = common_folder / f"once-{name}"
        with locked(f"{folder}.lock"):
            made, failure = folder / "made", folder / "failure"
            if failure.exists():
                pytest.fail(failure.read_text(), pytrace=False)
            if not made.exists():
                folder.mkdir(exist_ok=True)
                try:
                    with contextlib.chdir(folder):
                        make()
                except AssertionError as error:
                    failure.write_text(f"in preparing {name}: {error}")
                    raise
                made.touch()
        return folder

    return folder_of


@pytest.fixture(scope="session")
def card_memory(once):
    """The GPU's free and total bytes, before any test has run."""

    def ask():
        asked = execute([sys.executable, Path(__file__).with_name("driver.py")])
        assert asked.code == 0, f"these tests need an NVIDIA GPU: {asked.stderr.splitlines()[-1:]}"
        Path("bytes").write_text(asked.stdout)

    if not HAS_GPU:
        return 2**28, 2**28
    return tuple(map(int, (once("card", ask) / "bytes").read_text().split()))


@pytest.fixture(autouse=True)
def _with_a_turn_on_the_gpu(request, common_folder, card_memory, tmp_path_factory, monkeypatch):
    # Launchers that start together race to make and remove a shared session folder.
    for name, folder in session_folder(tmp_path_factory.getbasetemp()).items():
        if "tmpdir" in name:
            monkeypatch.setenv(name, folder)
    kind = fcntl.LOCK_EX if request.node.get_closest_marker("alone") else fcntl.LOCK_SH
    with locked(common_folder / "gpu.lock", kind):
        yield
