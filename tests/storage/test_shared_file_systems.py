"""Checkpoints, outputs and locks where nodes see others' writes late, or their locks never."""

import os
import signal
from pathlib import Path

import h5py
import numpy as np
import pytest

from file_systems import on_nfs, on_node
from harness import assert_same_bits, build_text, mpirun, read_datasets
from live_job import LiveJob

KERNELS = """
kernel void by_rows(global uint* a, int n) { a[get_global_id(1) * n + get_global_id(0)] += 3; }
kernel void by_columns(global uint* a, int n) { a[get_global_id(1) * n + get_global_id(0)] *= 5; }
"""
# No rank's part of a buffer ends on a page, and `small` shares its pages with HDF5's own records.
SPEC = """source "job.cl"
param int steps = 4
let n = 301
buffer uint rows[n, n], columns[n, n], small[30, 30]
kernel by_rows per item (x, y) { writes a[y, x]  split y }
kernel by_columns per item (x, y) { writes a[y, x]  split x }
run {
  rows[y in *, x in *] = y * n + x
  columns = rows
  small = 1
  for step in 0..<steps {
    by_rows(rows, n) over (n, n)
    by_columns(columns, n) over (n, n)
    by_rows(small, 30) over (30, 30)
    if step < 4 { append columns as "frames" }
  }
  store rows  store small
}
"""
FIRST = np.arange(301 * 301, dtype=np.uint32).reshape(301, 301)
SAVING = ["--checkpoint", "saved"]
AT_ONCE = [*SAVING, "--time-limit", 0]
FOREVER = ["--set", "steps=2000000000"]
ALONE = {"OMPI_MCA_ess_singleton_isolated": "1"}
pytestmark = pytest.mark.xdist_group("shared file systems")


def program():
    return build_text(SPEC, KERNELS)


def assert_output_is_right():
    output = read_datasets("job.h5")
    assert_same_bits(output["rows"], FIRST + 12)
    assert_same_bits(output["small"], np.full((30, 30), 13, np.uint32))
    assert_same_bits(output["frames"], np.stack([FIRST * np.uint32(5**k) for k in range(1, 5)]))


def test_checkpoints_and_the_output_are_right_on_nfs():
    for step, ranks in enumerate([3, 2, 4], 1):
        outcome = mpirun(ranks, *on_nfs(), program(), *AT_ONCE)
        assert outcome.code == 75 and "warning" not in outcome.stderr, outcome.stderr
        with h5py.File(max(Path("saved").glob("checkpoint-*"))) as file:
            assert_same_bits(file["buffers/columns"][()], FIRST * np.uint32(5**step))
    assert "warning" not in mpirun(3, *on_nfs(), program(), *SAVING).succeeded().stderr
    assert_output_is_right()


def test_a_checkpoint_that_reads_back_wrong_costs_no_earlier_one():
    for _ in range(2):
        assert mpirun(1, program(), *AT_ONCE).code == 75
    before = {path: path.read_bytes() for path in Path("saved").glob("checkpoint-*")}

    lossy = [*on_nfs(), "NFS_WRITES_WHOLE_PAGES=1"]
    mpirun(4, *lossy, program(), *AT_ONCE).failed(1, "checkpoint-000003.h5 did not read back")

    assert {path: path.read_bytes() for path in Path("saved").glob("checkpoint-*")} == before
    mpirun(2, program(), *SAVING).succeeded()
    assert_output_is_right()


@pytest.mark.parametrize("options", [[], SAVING, [*SAVING, "--checkpoint-every", 0]])
def test_every_rank_syncs_the_output(options):
    listed = mpirun(3, *on_nfs(), "NFS_LISTS_SYNCS=1", program(), *options).succeeded().stderr
    for rank in range(3):
        synced = [line.split()[-1] for line in listed.splitlines() if f"rank {rank} syncs" in line]
        assert any(name.startswith("dcl-unfinished-") and "check" not in name for name in synced)
    assert_output_is_right()


def start(*prefix, options):
    job = LiveJob([*prefix, program(), *FOREVER, *options], ALONE)
    job.wait_until(Path(".job.h5.dcl-lock").exists, "the job to take its locks")
    return job


def test_a_second_job_on_one_output_is_refused_until_the_first_has_ended():
    Path("link.h5").symlink_to("job.h5")
    with start(options=[]) as first:
        mpirun(2, program(), "--output", "link.h5").failed(2, "link.h5", "another job")
        mpirun(1, program(), "--output", "other.h5").succeeded()
        first.process.kill()
    mpirun(2, program()).succeeded()
    assert_output_is_right()
    assert not list(Path().glob(".*"))


@pytest.mark.parametrize("options", [SAVING, []])
def test_the_lock_holds_where_the_file_system_keeps_locks_to_one_node(options):
    with start(*on_node("north"), options=options):
        second = [*on_node("south"), program(), *FOREVER, *options]
        with LiveJob(second, ALONE) as job:
            job.outcome().failed(2, "another job that is still running, on north")


@pytest.mark.slow
def test_a_suspended_job_that_has_lost_its_lock_saves_nothing():
    options = [*SAVING, "--checkpoint-every", 0.2]
    with start(*on_node("north"), options=options) as first:
        os.kill(first.process.pid, signal.SIGSTOP)
        second = [*on_node("south"), program(), *FOREVER, *SAVING, "--output", "other.h5"]
        with LiveJob(second, ALONE) as job:
            job.wait_until(Path(".other.h5.dcl-lock").exists, "the lock to be taken over")
            os.kill(first.process.pid, signal.SIGCONT)
            assert first.outcome().code == 1
            assert Path("saved/lock").read_text().startswith("south ")
