"""A job that cannot run gives one clear error and its exit code, and leaves no rank waiting."""

import math
import re
import select
import subprocess
from pathlib import Path

import pytest

from harness import (
    MPIRUN_ENVIRONMENT,
    build_text,
    environment,
    execute,
    mpirun,
    read_datasets,
    run,
    small_device,
    write_datasets,
)
from modes import CPU
from mpi_settings import UNBUFFERING

KERNELS = """
kernel void bump(global float* a, uchar by, local float* room) { a[get_global_id(0)] += by; }
"""

SPEC = """source "job.cl" options "-DTILE={tile}"
param long n = 64
param int tile = 4
param int by = 1
param int group = 1
param int room = 1
param int divisor = 1
param int rounds = 1
require n != 13, "n is {n}, which is unlucky"
buffer float a[n]
kernel bump per item (i) { writes a[i / divisor], a[i] }
run {
  print "before"
  for round in 0..<rounds { bump(a, by, local(room)) over (n) local (group) }
  print "after {a[0]}"
  require by != 7, "by is seven"
  store a
}
"""


@pytest.fixture
def program():
    return build_text(SPEC, KERNELS)


@pytest.mark.parametrize(
    ("options", "code", "phrases"),
    [
        ("--set gruop=2", 2, ["no parameter 'gruop'", "Did you mean 'group'?"]),
        ("--set n=1.5", 2, ["whole number"]),
        ("--set n", 2, ["NAME=VALUE"]),
        ("--set tile=8", 2, ["built with tile=4"]),
        ("--fast", 2, ["--fast"]),
        ("--devices tpu", 2, ["tpu"]),
        ("--set n=13", 2, ["job.dcl:9:1: error: n is 13, which is unlucky"]),
        ("--set n=-1", 2, ["job.dcl:10:14", "cannot have the shape [-1]"]),
        ("--set by=300", 2, ["job.dcl:14:29", "'by' of 'bump'", "300 does not fit"]),
        ("--set group=5", 2, ["round_up(64, 5)"]),
        ("--set group=65536 --set n=65536", 2, ["in groups of (65536)"]),
        ("--set room=1000000000", 2, ["of local memory"]),
        ("--set divisor=0", 2, ["job.dcl:11:35", "division by zero"]),
        ("--set by=7", 1, ["job.dcl:16:3: error: by is seven"]),
        ("--output nowhere/out.h5", 2, ["nowhere/out.h5", "folder does not exist"]),
        ("--output .", 2, ["it is a folder"]),
        ("--output /dev/null", 2, ["not a regular file"]),
        ("--input in.h5 --output ./in.h5", 2, ["would replace in.h5"]),
    ],
)
def test_a_fault_is_reported_once(program, options, code, phrases):
    given = write_datasets("in.h5", a=[1.0]).read_bytes()
    outcome = run(program, 3, *options.split()).failed(code, *phrases)
    assert [path.name for path in Path().iterdir()] == ["in.h5"]
    assert Path("in.h5").read_bytes() == given
    if "--output" in options:
        assert outcome.stdout == ""


def test_prints_come_once_and_the_summary_only_if_wanted(program):
    loud = run(program, 3, "--set", "rounds=3").succeeded()
    assert loud.stdout == "before\nafter 3.0\n"
    assert "3 launches in" in loud.stderr
    assert "on 3 ranks" in loud.stderr
    assert run(program, 3, "--quiet").succeeded().stderr == ""


@pytest.mark.parametrize(
    ("columns", "shown"), [("80", r"\r\[ +\] 0% after \d+ s"), ("0", r"dcl: 0% after \d+ s.*\n")]
)
def test_a_long_run_shows_progress_and_leaves_nothing_if_it_is_stopped(program, columns, shown):
    endless = ["--set", "rounds=2000000000", "--set", "n=4096"]
    command = ["mpirun", "-n", "2", *UNBUFFERING, program, *endless]
    # With mpirun's usual pause between SIGTERM and SIGKILL.
    changes = {"DCL_TERMINAL_COLUMNS": columns, "OMPI_MCA_odls_base_sigkill_timeout": None}
    env = environment(MPIRUN_ENVIRONMENT | changes)
    with subprocess.Popen(command, env=env, stderr=subprocess.PIPE) as process:
        has_output = select.select([process.stderr], [], [], 120)[0]
        first = process.stderr.read1().decode() if has_output else ""
        process.terminate()
    assert re.match(shown, first)
    assert list(Path().iterdir()) == []


def test_a_kernel_that_strays_far_outside_its_buffer_is_explained():
    # An index that comes from a real is not known before the launch.
    kernels = "kernel void stray(global int* a) { a[(1L << 44) + (long)sqrt((float)a[0])] = 1; }"
    spec = 'source "job.cl" buffer int a[1] run { stray(a) over (1)  store a }'
    run(build_text(spec, kernels), 2, *CPU).failed(1, "outside a buffer")


def test_help_lists_the_parameters_once(program):
    stdout = mpirun(2, program, "--help").succeeded().stdout
    assert len(re.findall(r"\bn +long, default 64", stdout)) == 1


def test_no_device(program):
    Path("vendors").mkdir()
    outcome = run(program, 2, env={"OCL_ICD_VENDORS": str(Path("vendors").resolve())})
    outcome.failed(1, "finds no OpenCL device", "PoCL")


def test_a_buffer_too_big_is_refused_with_the_ranks_that_would_hold_it(program):
    n = 10**10
    outcome = run(program, 2, "--set", f"n={n}", *CPU, env=small_device())
    outcome.failed(2, "job.dcl:10:14", "'a' is too big", "allows 256.0 MiB")
    assert f"fit on {math.ceil(4 * n / 2**28)} ranks" in outcome.stderr


@pytest.mark.parametrize("ranks", [1, 3])
def test_a_full_disk_keeps_the_earlier_output(program, ranks):
    Path("disk").mkdir()
    if execute(["mount", "-t", "tmpfs", "-o", "size=256k", "none", "disk"]).code != 0:
        pytest.skip("mounting a small disk needs root")
    try:
        write_datasets("disk/out.h5", earlier=[1, 2])
        options = ["--set", "n=1000000", "--output", "disk/out.h5"]
        run(program, ranks, *options).failed(1, "cannot write the output disk/out.h5")
        assert read_datasets("disk/out.h5")["earlier"].tolist() == [1, 2]
        assert [path.name for path in Path("disk").iterdir()] == ["out.h5"]
    finally:
        execute(["umount", "--lazy", "disk"])
