"""What ranks send and hold, and how the bytes travel."""

import os
import shlex
from pathlib import Path

import numpy as np
import pytest

import one_device
from harness import (
    MPIRUN_ENVIRONMENT,
    ROOT,
    assert_same_bits,
    build,
    execute,
    read_datasets,
    run,
    write_datasets,
)
from modes import CPU

HEAT = ROOT / "examples" / "heat"
N = 256


@pytest.fixture
def plate():
    u = np.random.default_rng(0).random((N, N), np.float32)
    write_datasets("in.h5", u=u)
    return u


def diffused(u, steps):
    v = np.zeros_like(u)
    for _ in range(steps):
        arguments = [u, v, np.int32(N), np.float32(0.2)]
        one_device.launch((HEAT / "heat.cl").read_text(), "diffuse", arguments, (N, N))
        u, v = v, u
    return u


def test_heat_sends_its_halo_rows_holds_its_share_and_is_replayed(plate):
    options = ["--input", "in.h5", "--set", "steps=200", "--fixed-plan", *CPU]
    report = run(build(HEAT / "heat.dcl"), 4, *options).succeeded().report
    # The first step's halos are read from the input, with the shares.
    assert report["bytes_sent"] == 199 * 6 * N * 4
    for rank in report["per_rank"]:
        assert 0.25 <= rank["peak_device_bytes"] / (2 * plate.nbytes) <= 0.27
        assert rank["busy_seconds"] > 0
    assert (report["ranks"], report["resumed"], report["joules"]) == (4, False, None)
    assert report["launches"] == 200
    assert report["launches_planned"] <= 5
    assert_same_bits(read_datasets("heat.h5")["u"], diffused(plate, 200))


@pytest.fixture
def two_hosts():
    """Two network namespaces, joined by a veth pair and to nothing else."""
    names = [f"dcl-{os.getpid()}-{side}" for side in "ab"]
    if execute(["ip", "netns", "add", names[0]]).code != 0:
        pytest.skip("making a network namespace needs root")
    try:
        execute(["ip", "netns", "add", names[1]]).succeeded()
        pair = ["type", "veth", "peer", "wire", "netns", names[1]]
        execute(["ip", "-n", names[0], "link", "add", "wire", *pair]).succeeded()
        for number, name in enumerate(names, 1):
            execute(["ip", "-n", name, "addr", "add", f"10.9.0.{number}/24", "dev", "wire"])
            for link in ("lo", "wire"):
                execute(["ip", "-n", name, "link", "set", link, "up"]).succeeded()
        yield names
    finally:
        for name in names:
            execute(["ip", "netns", "delete", name])


def on_host(name):
    """The start of a command that runs its last word, a shell line, under that host name."""
    renamed = f'hostname {name} && exec sh -c "$*"'
    return ["ip", "netns", "exec", name, "unshare", "--uts", "sh", "-c", renamed, "sh"]


def test_halos_cross_between_two_hosts_over_tcp(plate, two_hosts):
    first, second = two_hosts
    agent = Path("remote-shell").resolve()
    agent.write_text(f'#!/bin/sh\nshift\nexec {shlex.join(on_host(second))} "$@"\n')
    agent.chmod(0o755)
    settings = MPIRUN_ENVIRONMENT | {
        "OMPI_MCA_plm": "rsh",
        "OMPI_MCA_plm_rsh_agent": str(agent),
        "OMPI_MCA_btl": "self,vader,tcp",
        "OMPI_MCA_btl_tcp_if_include": "wire",
        "OMPI_MCA_oob_tcp_if_include": "wire",
        "DCL_OVERLAP": "always",
    }
    steps = 2000
    job = [str(build(HEAT / "heat.dcl")), "--input", "in.h5", "--set", f"steps={steps}", *CPU]
    # Ranks are dealt to the hosts in turn, and dcl still gives each host neighbouring parts.
    hosts = ["--host", f"{first}:2,10.9.0.2:2", "--map-by", "node"]
    command = ["mpirun", *hosts, "-n", "4", "-x", "DCL_OVERLAP", *job, "--fixed-plan"]
    execute([*on_host(first), shlex.join(command)], env=settings).succeeded()

    for counter in ("rx_bytes", "tx_bytes"):
        read = execute([*on_host(first), f"cat /sys/class/net/wire/statistics/{counter}"])
        # Only the two middle parts are on different hosts: one row each way, with its headers.
        assert 1 <= int(read.stdout) / ((steps - 1) * N * 4) < 1.5
    assert_same_bits(read_datasets("heat.h5")["u"], diffused(plate, steps))
