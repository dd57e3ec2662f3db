"""Ranks that are killed, kernels that fault, and the checkpoints from which jobs go on."""

import os
import random
import re
import signal
import time
from pathlib import Path

import pytest

import long_job
from harness import MPIRUN_ENVIRONMENT, build_text, execute, read_datasets, set_options
from live_job import LiveJob
from tests.gpu.on_gpu import (
    DEVICES,
    OPENCL,
    PEERS,
    ROUTES,
    SINGLE,
    TIMEOUT,
    WORKERS,
    Way,
    assert_output_has,
    ways,
)

KERNELS = """
kernel void fine(global const int* from, global int* to, int n) {
  const int i = get_global_id(0);
  to[i] = min(from[max(i - 1, 0)], from[min(i + 1, n - 1)]) + 1;
}
// It goes wrong in the last work-item, when that element has been counted up to `when`.
kernel void wild(global volatile int* a, int when) {
  const long i = get_global_id(0);
  if (i == get_global_size(0) - 1 && a[i] == when) a[i + a[i] * 40000000000L] = 0;
}
"""
SPEC = """source "job.cl"
param int when = -1
param int steps = 2000000000
buffer int a[4096], b[4096]
kernel wild per item (i) { writes a[i] }
run {
  for step in 0..<steps {
    fine(a, b, 4096) over (4096)
    wild(b, when) over (4096)
    swap a, b
    if when < 0 && step == 50 { print "going {a[0]}" }
  }
  store a
}
"""
LONG = set_options({"n": 33, "rounds": 600})
SAVING = ["--checkpoint", "saved", "--checkpoint-every", "0.01"]
# Twenty runs, in chains that can go side by side.
CHAINS = {
    "one-rank": [SINGLE, SINGLE, WORKERS, SINGLE, WORKERS],
    "peer": [PEERS, Way(3, "peer"), SINGLE, Way(4, "peer"), PEERS],
    "routes": [Way(2, "mpi"), Way(3, "staged"), PEERS, Way(3, "mpi"), Way(2, "staged")],
    "back-ends": [OPENCL, SINGLE, Way(2, backend="opencl"), PEERS, OPENCL],
}


def start(way, program, *options):
    command = ["mpirun", "-n", way.ranks, program, *options, "--devices", DEVICES]
    return LiveJob(command, MPIRUN_ENVIRONMENT | way.environment())


def wait_for(job, condition, what):
    deadline = time.monotonic() + TIMEOUT
    while not condition():
        assert time.monotonic() < deadline, f"waited in vain for {what}\n{job.stderr()}"
        time.sleep(0.005)


def wait_while_running(job, condition, what):
    wait_for(job, lambda: condition() or job.has_ended(), what)
    assert not job.has_ended(), f"exit code {job.process.returncode}\n{job.stderr()}"


def checkpoints():
    return set(Path().glob("saved/checkpoint-*.h5"))


def kill_after_a_checkpoint(way, dice):
    old = checkpoints()
    with start(way, long_job.program(), *LONG, *SAVING) as job:
        wait_while_running(job, lambda: len(job.ranks()) == way.ranks, "the ranks")
        victim = job.ranks()[dice.randrange(way.ranks)]
        wait_while_running(job, lambda: checkpoints() - old, "a checkpoint")
        time.sleep(dice.uniform(0, 0.01))
        os.kill(victim, signal.SIGKILL)
        wait_for(job, lambda: not job.ranks(), "the other ranks to end")
        assert ("resuming from" in job.stderr()) == bool(old), job.stderr()
        assert "warning" not in job.stderr(), job.stderr()


@pytest.fixture
def unbroken(once):
    return read_datasets(once("unbroken", lambda: OPENCL.run(long_job.program(), *LONG)) / "job.h5")


@pytest.mark.parametrize("chain", CHAINS)
def test_kills_and_resumes_keep_the_bits(unbroken, chain):
    dice = random.Random(chain)
    for way in CHAINS[chain]:
        kill_after_a_checkpoint(way, dice)

    assert SINGLE.run(long_job.program(), *LONG, "--checkpoint", "saved").report["resumed"]
    assert_output_has(unbroken)


@ways(SINGLE, WORKERS, PEERS)
def test_a_signal_stops_a_steady_loop_with_a_checkpoint(way):
    with start(way, build_text(SPEC, KERNELS), "--checkpoint", "saved") as job:
        wait_while_running(job, lambda: "going 51" in job.stdout(), "some steps")
        time.sleep(0.5)
        os.kill(job.ranks()[0], signal.SIGUSR1)
        wait_for(job, job.has_ended, "the job to stop")
        assert job.outcome().code == 75, job.stderr()
    assert len(checkpoints()) == 1


@ways(*(Way(3, route) for route in ROUTES))
def test_a_killed_rank_leaves_no_peer_waiting(way):
    with start(way, build_text(SPEC, KERNELS)) as job:
        wait_while_running(job, lambda: "going 51" in job.stdout(), "some steps")
        os.kill(job.ranks()[1], signal.SIGKILL)
        wait_for(job, lambda: job.has_ended() and not job.processes(), "every process to end")
        job.outcome().failed(128 + signal.SIGKILL, "rank 1 on", "was killed")


@pytest.mark.parametrize(
    ("way", "when"), [(SINGLE, 3), (SINGLE, 2500), (WORKERS, 30), (PEERS, 30)], ids=str
)
def test_a_fault_names_its_kernel_and_launch(way, when):
    """The later fault comes when the loop is steady. On two ranks, a peer is left waiting."""
    options = set_options({"when": when, "steps": when + 500})

    said = way.attempt(build_text(SPEC, KERNELS), *options).failed(1, "'wild' at job.dcl:9").stderr

    named = re.search(r"launch(?:es)? (\d+)(?: to (\d+))?", said)
    assert named and int(named[1]) <= 2 * when <= int(named[2] or named[1]), said
    assert not Path("job.h5").exists()


def test_a_rank_that_is_stuck_in_a_kernel_is_named():
    kernels = """kernel void stick(global volatile int* from, global int* to, int step) {
      const int i = get_global_id(0);
      while (step == 40 && i == 4000 && from[i] >= 0) {}
      to[i] = from[max(i - 1, 0)] & from[min(i + 1, 4095)];
    }"""
    spec = """source "job.cl"  buffer int a[4096], b[4096]
        kernel stick per item (i) { reads from[i-1..i+1]  writes to[i] }
        run { for t in 0..<400 { stick(a, b, t) over (4096) local (64)  swap a, b }  store a }"""
    command = ["timeout", 15, "mpirun", "-n", 2, build_text(spec, kernels), "--fixed-plan"]
    variables = MPIRUN_ENVIRONMENT | PEERS.environment() | {"DCL_STALL_SECONDS": "2"}

    outcome = execute([*command, "--devices", DEVICES], env=variables)

    assert outcome.code != 0
    assert "with no answer from rank 1 on" in outcome.stderr
