"""Two hosts on this machine, which MPI joins by TCP."""

import os
import shlex
import shutil
from pathlib import Path

import pytest

from bench.link.emulated import over_wire
from harness import MPIRUN_ENVIRONMENT, execute
from live_job import wait_until
from mpi_settings import IS_OPEN_MPI


def is_wired(name):
    return "state UP" in execute(["ip", "-n", name, "link", "show", "wire"]).stdout


@pytest.fixture
def two_hosts():
    """Two network namespaces, joined by a veth pair and to nothing else."""
    names = [f"dcl-{os.getpid()}-{side}" for side in "ab"]
    if not shutil.which("ip") or execute(["ip", "netns", "add", names[0]]).code != 0:
        pytest.skip("making a network namespace needs root and iproute2")
    try:
        execute(["ip", "netns", "add", names[1]]).succeeded()
        pair = ["type", "veth", "peer", "wire", "netns", names[1]]
        execute(["ip", "-n", names[0], "link", "add", "wire", *pair]).succeeded()
        for number, name in enumerate(names, 1):
            execute(["ip", "-n", name, "addr", "add", f"10.9.0.{number}/24", "dev", "wire"])
            for link in ("lo", "wire"):
                execute(["ip", "-n", name, "link", "set", link, "up"]).succeeded()
        # UCX passes over a link that is not yet running.
        wait_until(lambda: all(map(is_wired, names)), "the link to run")
        yield names
    finally:
        for name in names:
            execute(["ip", "netns", "delete", name])


def on_host(name):
    """The start of a command that runs its last word, a shell line, under that host name."""
    renamed = f'hostname {name} && exec sh -c "$*"'
    return ["ip", "netns", "exec", name, "unshare", "--uts", "sh", "-c", renamed, "sh"]


def mpirun_on(hosts, job, env):
    """On four ranks, which are dealt to the hosts in turn."""
    first, second = hosts
    agent = Path("remote-shell").resolve()
    agent.write_text(f'#!/bin/sh\nshift\nexec {shlex.join(on_host(second))} "$@"\n')
    agent.chmod(0o755)
    settings = MPIRUN_ENVIRONMENT | over_wire(agent)
    if IS_OPEN_MPI:
        command = ["mpirun", "--host", f"{first}:2,10.9.0.2:2", "--map-by", "node", "-n", "4"]
        command += [word for name in env for word in ("-x", name)]
    else:
        command = ["mpirun", "-hosts", f"{first},10.9.0.2", "-n", "4"]
    return execute([*on_host(first), shlex.join([*command, *map(str, job)])], env=settings | env)
