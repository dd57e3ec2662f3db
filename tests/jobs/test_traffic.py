"""What ranks send and hold, and how the bytes travel."""

import numpy as np
import pytest

import one_device
from harness import (
    ROOT,
    assert_same_bits,
    build,
    execute,
    read_datasets,
    run,
    write_datasets,
)
from modes import CPU
from two_hosts import mpirun_on, on_host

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


def test_halos_cross_between_two_hosts_over_tcp(plate, two_hosts):
    first = two_hosts[0]
    steps = 2000
    job = [str(build(HEAT / "heat.dcl")), "--input", "in.h5", "--set", f"steps={steps}", *CPU]
    # dcl gives each host neighbouring parts, however the ranks are dealt.
    mpirun_on(two_hosts, [*job, "--fixed-plan"], {"DCL_OVERLAP": "always"}).succeeded()

    for counter in ("rx_bytes", "tx_bytes"):
        read = execute([*on_host(first), f"cat /sys/class/net/wire/statistics/{counter}"])
        # Only the two middle parts are on different hosts: one row each way, with its headers.
        assert 1 <= int(read.stdout) / ((steps - 1) * N * 4) < 1.5
    assert_same_bits(read_datasets("heat.h5")["u"], diffused(plate, steps))
