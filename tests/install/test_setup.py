"""Where the README's commands get their libraries, with stand-ins for the package managers."""

import shutil
from pathlib import Path

import pytest

from harness import ROOT, execute

CONDA = """#!/bin/sh
echo "$@" >>calls
while [ "$1" != --prefix ]; do shift; done
mkdir -p "$2"
"""


def set_up(programs, **variables):
    """As on a system that is not Debian, with only these programs beside the basic ones."""
    folder = Path("bin").resolve()
    folder.mkdir(exist_ok=True)
    for name in {"cat", "cmp", "cp", "dirname", "mkdir", "rm"} - {p.name for p in folder.iterdir()}:
        (folder / name).symlink_to(shutil.which(name))
    for name, text in {"grep": "#!/bin/sh\nexit 1\n", **programs}.items():
        (folder / name).write_text(text)
        (folder / name).chmod(0o755)
    script = f'set -eu; source "{ROOT}/tools/setup.sh"; install_packages; echo "$route"'
    settings = {"PATH": folder, "DCL_BUILD_DIR": Path("build").resolve(), **variables}
    words = [f"{name}={value}" for name, value in settings.items()]
    return execute(["env", "-i", *words, shutil.which("bash"), "-c", script])


@pytest.mark.parametrize("name", ["micromamba", "mamba", "conda"])
def test_the_environment_is_made_once_by_whichever_program_there_is(name):
    for _ in range(2):
        assert set_up({name: CONDA}).succeeded().stdout == "conda\n"
    (call,) = Path("calls").read_text().splitlines()
    assert call.endswith(f"--file {ROOT}/environment.yml")


def test_modules_that_are_loaded_come_before_conda():
    outcome = set_up({"conda": CONDA, "mpicc": ""}, LOADEDMODULES="gcc/13:openmpi/5")
    assert outcome.succeeded().stdout == "loaded\n"
    assert not Path("calls").exists()


def test_with_no_route_it_says_what_to_install():
    set_up({}).failed(1, "micromamba, mamba or conda", "Debian 12", "modules")
