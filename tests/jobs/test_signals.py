"""Signals to a job with checkpoints, which then resumes to the bits of an unbroken run."""

import fcntl
import os
import pty
import signal
import subprocess
import termios
import time
from pathlib import Path
from signal import SIGHUP, SIGINT, SIGKILL, SIGTERM, SIGUSR1

import pytest

import long_job
from harness import DCL, MPIRUN_ENVIRONMENT, dcl, run, set_options
from live_job import LiveJob, state, wait_until
from mpi_settings import IS_OPEN_MPI_4

pytestmark = pytest.mark.xdist_group("signals")

STOPPED = 75
SIZES = {"n": 16, "rounds": 500, "sweeps": 100}
OPTIONS = [*set_options(SIZES), "--output", "out.h5"]
SAVING = ["--checkpoint", "saved"]
# As for a user, mpirun's pause before it kills is left to `dcl run`.
AS_A_USER = {"OMPI_MCA_odls_base_sigkill_timeout": None}


@pytest.fixture(scope="module")
def spec(tmp_path_factory):
    folder = tmp_path_factory.mktemp("spec")
    (folder / "job.cl").write_text(long_job.KERNELS)
    (folder / "job.dcl").write_text(long_job.SPEC)
    return folder / "job.dcl"


@pytest.fixture
def start(spec):
    def start_dcl_run(saving=SAVING, before=(), env=None, **popen):
        command = [*before, DCL, "run", spec, "-n", 2, *OPTIONS, *saving]
        return LiveJob(command, AS_A_USER | (env or {}), **popen)

    return start_dcl_run


@pytest.fixture(scope="module")
def finish(tmp_path_factory):
    expected = long_job.unbroken_result(tmp_path_factory.mktemp("unbroken"), **SIZES)

    def resume_and_compare(resumed=True):
        report = run(long_job.program(), 1, *OPTIONS, *SAVING).succeeded().report
        assert report["resumed"] == resumed
        long_job.assert_same_result("out.h5", expected)

    return resume_and_compare


def wait_for_a_round(job):
    before = job.stdout()
    job.wait_until(lambda: job.stdout() != before, "a round")


def checkpoints():
    return {path.name for path in Path("saved").glob("checkpoint-*.h5")}


def assert_saves_and_stops(job, send):
    before = checkpoints()
    send()
    outcome = job.outcome()
    assert outcome.code == STOPPED, outcome.stderr
    assert checkpoints() - before
    assert not Path("out.h5").exists()
    assert not job.processes()


def send_to(target, job, number):
    if target == "group":
        os.killpg(job.process.pid, number)
    elif target == "command":
        os.kill(job.process.pid, number)
    else:
        os.kill(job.ranks()[0 if target == "first rank" else 1], number)


def freeze_a_rank(job):
    """Nothing can be saved until it is continued."""
    wait_for_a_round(job)
    rank = job.ranks()[1]
    os.kill(rank, signal.SIGSTOP)
    wait_until(lambda: state(rank) == "T", "the rank to stop")
    return rank


@pytest.mark.parametrize("target", ["command", "group", "first rank", "last rank"])
def test_each_signal_saves_and_stops(target, start, finish):
    for number in [SIGTERM, SIGUSR1, SIGINT]:
        with start(["--checkpoint=saved"] if number == SIGINT else SAVING) as job:
            wait_for_a_round(job)
            assert_saves_and_stops(job, lambda job=job, n=number: send_to(target, job, n))
    finish()


def test_sigusr1_to_a_plain_mpirun_saves_and_stops(finish):
    command = ["mpirun", "-n", 3, long_job.program(), *OPTIONS, *SAVING]
    with LiveJob(command, MPIRUN_ENVIRONMENT | {"HWLOC_COMPONENTS": "-opencl"}) as job:
        wait_for_a_round(job)
        assert_saves_and_stops(job, lambda: job.process.send_signal(SIGUSR1))
    finish()


def test_saving_may_take_longer_than_mpirun_would_allow(start, finish):
    def insist_while_frozen():
        for number in [SIGTERM, SIGINT, SIGTERM, SIGUSR1]:
            send_to("group", job, number)
            time.sleep(0.7)
        assert not job.has_ended()
        os.kill(rank, signal.SIGCONT)

    with start() as job:
        rank = freeze_a_rank(job)
        assert_saves_and_stops(job, insist_while_frozen)
    finish()


@pytest.mark.parametrize("moment", ["compiler", "mpirun", "ranks"])
def test_a_signal_while_the_job_starts_is_kept(moment, start, finish):
    def has_started():
        if moment == "ranks":
            return job.ranks()
        return len(job.processes()) > 1

    cache = {"XDG_CACHE_HOME": str(Path("cache").resolve())} if moment == "compiler" else {}
    for number in [SIGTERM] if cache else [SIGTERM, SIGUSR1, SIGINT]:
        with start(env=cache) as job:
            job.wait_until(has_started, moment)
            assert_saves_and_stops(job, lambda job=job, n=number: send_to("group", job, n))
    finish()


def test_a_second_ctrl_c_ends_the_job_without_saving(start, finish):
    with start() as job:
        freeze_a_rank(job)
        send_to("group", job, SIGINT)
        job.wait_until(lambda: "Ctrl-C again" in job.stderr(), "the first press to be heard")
        time.sleep(0.2)
        send_to("group", job, SIGINT)
        assert job.outcome().code == -SIGINT
        wait_until(lambda: not job.processes(), "the job to end")
    finish(resumed=False)


@pytest.mark.parametrize("suspended", [False, True])
def test_nothing_outlives_a_killed_command(suspended, start, finish):
    with start() as job:
        wait_for_a_round(job)
        if suspended:
            send_to("group", job, signal.SIGTSTP)
            job.wait_until(lambda: state(job.process.pid) == "T", "the command to stop")
        send_to("command", job, SIGKILL)
        wait_until(lambda: not job.processes(), "the job to end")
    assert not Path("out.h5").exists()
    # The other launchers send SIGTERM and then pause, in which time the ranks may save.
    finish(resumed=not IS_OPEN_MPI_4 and bool(checkpoints()))


def test_ctrl_z_stops_the_ranks_until_the_job_is_continued(start, finish):
    with start() as job:
        wait_for_a_round(job)
        stopping = [job.process.pid, *job.ranks().values()]
        send_to("group", job, signal.SIGTSTP)
        job.wait_until(lambda: [state(pid) for pid in stopping] == ["T"] * 3, "all to stop")
        send_to("group", job, signal.SIGCONT)
        wait_for_a_round(job)
        assert_saves_and_stops(job, lambda: send_to("group", job, SIGTERM))
    finish()


def test_closing_the_terminal_saves_and_stops(start, finish):
    window, terminal = pty.openpty()
    with start(
        stdin=terminal,
        stdout=terminal,
        stderr=terminal,
        process_group=None,
        start_new_session=True,
        preexec_fn=lambda: fcntl.ioctl(0, termios.TIOCSCTTY, 0),
    ) as job:
        os.close(terminal)
        shown = b""
        while b"round" not in shown:
            shown += os.read(window, 4096)
        assert_saves_and_stops(job, lambda: os.close(window))
    finish()


def test_ctrl_c_saves_although_it_ends_the_reader_of_the_output(start, finish):
    def close_and_interrupt():
        job.process.stdout.close()
        send_to("group", job, SIGINT)

    with start(stdout=subprocess.PIPE, stderr=subprocess.STDOUT) as job:
        assert job.process.stdout.readline() == b"round 0\n"
        assert_saves_and_stops(job, close_and_interrupt)
    finish()


def test_under_nohup_a_hangup_changes_nothing(start):
    with start(before=["nohup"]) as job:
        wait_for_a_round(job)
        send_to("group", job, SIGHUP)
        job.wait_until(lambda: "round 100\n" in job.stdout(), "more rounds")
        assert not checkpoints()


def test_other_exit_codes_are_passed_on(spec):
    dcl("run", spec, "-n", 2, *SAVING, "--no-such-option").failed(2, "--no-such-option")
    dcl("run", spec, "-n", 2, *SAVING, "--set", "rounds=1").succeeded()


def test_a_launcher_that_cannot_start_is_named(spec):
    Path("launcher").write_text("#!/no/such/interpreter\n")
    Path("launcher").chmod(0o755)
    outcome = dcl("run", spec, *SAVING, env={"DCL_MPIEXEC": "./launcher"})
    outcome.failed(1, "cannot start './launcher'")
