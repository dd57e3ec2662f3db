"""A rank that crashes, is killed or stalls is named, and a closed pipe ends a job cleanly."""

import os
import re
import signal
import socket
import subprocess
from pathlib import Path

import pytest

from harness import (
    DCL,
    MPIRUN_ENVIRONMENT,
    ROOT,
    build_text,
    execute,
    run,
    set_options,
    shared_library,
    sweep,
)
from live_job import LiveJob, wait_until
from modes import CPU
from mpi_settings import IS_OPEN_MPI

KERNELS = """
kernel void fine(global int* a) { a[get_global_id(0)] += 1; }
// It goes wrong in the last work-item, when that element has been counted up to `when`.
kernel void wild(global volatile int* a, int when, int spins) {
  const long i = get_global_id(0);
  if (i != get_global_size(0) - 1 || a[i] != when) return;
  while (spins) a[i] = 0;
  a[i + a[i] * 40000000000L] = 0;
}
kernel void roomy(global int* a) {
  int t[WORDS], i = get_global_id(0);
  for (int k = 0; k < WORDS; k += WORDS / 16384) t[k] = k + a[i];
  barrier(CLK_LOCAL_MEM_FENCE);
  a[i] = t[(a[i] + i) % 16384 * (WORDS / 16384)];
}
"""
SPEC = """source "job.cl" options "-DWORDS={words}"
param int words = 16384
param int n = 1024
param int steps = 0
param int when = -1
param int spins = 0
param int says = 0
buffer int a[n]
kernel wild per item (i) { writes a[i] }
run {
  for step in 0..<steps {
    fine(a) over (n)
    wild(a, when, spins) over (n)
    if says > 0 && step % 100 == 0 { print "step {step}" }
  }
  print "looped"
  roomy(a) over (1024) local (512)
  print "{sum(a)}"
  store a
}
"""
ENDLESS = set_options({"steps": 2 * 10**9, "says": 1})
SAVING = ["--checkpoint", "saved"]
NODE = socket.gethostname()
INLINE = {"POCL_DEVICES": "basic"}
THREADS = {"POCL_DEVICES": "pthread", "POCL_MAX_PTHREAD_COUNT": "2"}
IMPATIENT = {"DCL_STALL_SECONDS": "1"}
# As the bare launcher reports it.
SEGMENTATION_FAULT = signal.SIGSEGV + (128 if IS_OPEN_MPI else 0)
pytestmark = pytest.mark.xdist_group("lost ranks")


@pytest.fixture
def program():
    return build_text(SPEC, KERNELS)


@pytest.fixture
def dcl_run():
    Path("job.dcl").write_text(SPEC)
    Path("job.cl").write_text(KERNELS)
    return [DCL, "run", "job.dcl", "-n", 2, *CPU]


def computing(command, env=None):
    job = LiveJob(command, MPIRUN_ENVIRONMENT | (env or {}))
    job.wait_until(lambda: "step 200\n" in job.stdout(), "some steps")
    return job


@pytest.mark.parametrize(
    ("ranks", "n", "env"),
    [
        (2, 1024, INLINE),
        (1, 1024, THREADS),
        (1, 1024, THREADS | {"POCL_DEVICES": "basic pthread"}),
        (1, 2**16, INLINE | {"DCL_TILE_BYTES": "16384"}),
    ],
)
def test_a_crash_names_the_rank_the_kernel_and_the_launch(program, ranks, n, env):
    """Later launches are in the queue by then, or have run on other tiles."""
    options = set_options({"n": n, "steps": 5000, "when": 700})
    run(program, ranks, *options, *CPU, env=env).failed(
        1, f"rank {ranks - 1} on {NODE} touched memory", "in launch 1400 ('wild' at job.dcl:13)"
    )


def test_a_gpus_fault_names_the_launches_that_may_have_caused_it(program):
    gpu = THREADS | {
        "DCL_STAND_IN_GPU": "yes",
        "LD_PRELOAD": shared_library(ROOT / "tests/nodes/faulting_gpu.c"),
    }
    outcome = run(program, 1, "--set", "steps=50", "--devices", "gpu", env=gpu)
    outcome.failed(1, f"rank 0 on {NODE}", "'fine' at job.dcl:12", "'wild' at job.dcl:13")
    named = re.search(r"in one of launches (\d+) to (\d+)", outcome.stderr)
    assert named and int(named[1]) <= 5 <= int(named[2])


@pytest.mark.parametrize("limit", sweep(["-s 1024"], ["-s unlimited", "-v 32000000"]))
@pytest.mark.parametrize("env", [INLINE, THREADS])
def test_a_groups_private_arrays_need_not_fit_the_usual_stack(program, env, limit):
    """They take 32 MiB."""
    command = ["sh", "-c", f'ulimit {limit} && exec "$@"', "sh", program, *CPU]
    assert execute(command, env=env).succeeded().stdout == f"looped\n{sum(range(1024))}\n"


def test_a_host_programs_own_stack_need_not_hold_them():
    host = """#include <dcl/host.hpp>
    dcl::compiled_plan job_plan();
    int main(int argc, char** argv) {
      int threads = 0;
      MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &threads);
      dcl::host(job_plan()).run();
      MPI_Finalize();
    }"""
    for name, text in {"job.dcl": SPEC, "job.cl": KERNELS, "main.cpp": host}.items():
        Path(name).write_text(text)
    execute([DCL, "build", "job.dcl", "--host", "main.cpp", "-o", "host"]).succeeded()
    assert execute(["./host"], env=INLINE).succeeded().stdout == f"looped\n{sum(range(1024))}\n"


@pytest.mark.parametrize("env", sweep([THREADS], [INLINE]))
def test_arrays_that_fit_no_stack_are_named(env):
    program = build_text(SPEC.replace("= 16384", "= 786432"), KERNELS)
    run(program, 1, "--set", "steps=2", *CPU, env=env).failed(
        SEGMENTATION_FAULT,
        f"rank 0 on {NODE}",
        "launch 5 ('roomy' at job.dcl:17)",
        "private arrays",
    )


@pytest.mark.parametrize(
    ("rank", "sent", "phrase"),
    [(1, signal.SIGKILL, "was killed"), (0, signal.SIGUSR2, "was ended by signal 12")],
)
def test_a_killed_rank_is_named_and_no_other(dcl_run, rank, sent, phrase):
    with computing([*dcl_run, *ENDLESS]) as job:
        os.kill(job.ranks()[rank], sent)
        outcome = job.outcome().failed(128 + sent, f"rank {rank} on {NODE} {phrase}")
        wait_until(lambda: not job.processes(), "the job to end")
    assert re.search(r"launch \d+ \('(fine|wild)' at job.dcl:1[23]\)", outcome.stderr)


def test_a_rank_that_dies_before_it_can_be_watched_is_not_lost_in_silence(dcl_run):
    Path("launcher").write_text("#!/bin/sh\nexec mpirun -n 1 sh -c 'kill -9 $$'\n")
    Path("launcher").chmod(0o755)
    outcome = execute(dcl_run, env={"DCL_MPIEXEC": "./launcher"})
    assert outcome.code == 137
    assert "a rank gets signal 9" in outcome.stderr


@pytest.mark.parametrize("sent", sweep([signal.SIGINT], [signal.SIGTERM, signal.SIGHUP]))
def test_a_job_that_is_told_to_end_blames_no_rank(dcl_run, sent):
    with computing([*dcl_run, *ENDLESS], {"OMPI_MCA_odls_base_sigkill_timeout": None}) as job:
        job.process.send_signal(sent)
        outcome = job.outcome()
        assert not job.processes()
    assert outcome.code == -sent
    assert "rank" not in outcome.stderr
    assert sorted(os.listdir()) == ["job.cl", "job.dcl"]


def test_a_rank_that_its_launcher_ends_is_not_blamed(program):
    """Slurm signals only the task itself."""
    with computing([program, *ENDLESS, *CPU]) as job:
        job.process.terminate()
        wait_until(lambda: not job.processes(), "the job to end")
        outcome = job.outcome()
    assert outcome.code == -signal.SIGTERM
    assert "error" not in outcome.stderr


def test_a_stalled_rank_is_named_and_the_job_goes_on_with_it(program):
    with computing(["mpirun", "-n", 3, program, *ENDLESS, *SAVING, *CPU], IMPATIENT) as job:
        stalled = job.ranks()[0]
        os.kill(stalled, signal.SIGSTOP)
        named = f"with no answer from rank 0 on {NODE}\n"
        job.wait_until(lambda: named in job.stderr(), "the rank to be named")
        os.kill(stalled, signal.SIGCONT)
        os.kill(stalled, signal.SIGUSR1)
        assert job.outcome().code == 75


@pytest.mark.parametrize("rank", sweep([1], [0]))
def test_the_time_limit_ends_a_job_whose_rank_has_stalled(program, rank):
    spinning = set_options({"when": 300, "spins": 1}) if rank == 1 else []
    options = [*ENDLESS, *spinning, *SAVING, "--time-limit", 6, *CPU]
    with computing(["mpirun", "-n", 2, program, *options], IMPATIENT) as job:
        if rank == 0:
            os.kill(job.ranks()[0], signal.SIGSTOP)
        job.outcome().failed(1, "the time limit has passed", f"no answer from rank {rank} on")
        wait_until(lambda: not job.processes(), "the job to end")


@pytest.mark.exhaustive
def test_the_time_limit_ends_a_kernel_that_nobody_waits_for(program):
    options = [*set_options({"steps": 9, "when": 1, "spins": 1}), *SAVING, "--time-limit", 0]
    outcome = run(program, 1, *options, *CPU, env=IMPATIENT)
    outcome.failed(1, "past the time limit", "in launch 2 ('wild' at job.dcl:13)")


@pytest.mark.parametrize("is_launched", [True, False])
@pytest.mark.parametrize("saving", [[], SAVING])
def test_a_closed_pipe_ends_the_job_at_its_next_print(dcl_run, program, saving, is_launched):
    command = [*(dcl_run if is_launched else [program, *CPU]), *ENDLESS, *saving]
    pause = {"OMPI_MCA_odls_base_sigkill_timeout": None}
    with LiveJob(command, pause, stdout=subprocess.PIPE) as job:
        assert job.process.stdout.readline() == b"step 0\n"
        job.process.stdout.close()
        outcome = job.outcome()
        wait_until(lambda: not job.processes(), "the job to end")
    assert outcome.code == (75 if saving else -signal.SIGPIPE), outcome.stderr
    assert sorted(os.listdir()) == ["job.cl", "job.dcl", *saving[1:]]
    assert bool(list(Path().glob("saved/checkpoint-*.h5"))) == bool(saving)


def test_a_job_that_prints_nothing_more_outlives_its_reader(dcl_run):
    Path("job.dcl").write_text(SPEC.replace('print "{sum(a)}"', ""))
    with LiveJob(dcl_run, stdout=subprocess.PIPE) as job:
        assert job.process.stdout.readline() == b"looped\n"
        job.process.stdout.close()
        job.outcome().succeeded()
    assert Path("job.h5").exists()
