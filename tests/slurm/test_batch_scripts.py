"""What dcl_srun does in a user's own batch script, around a program that is only a shell script."""

import shutil
import signal
from pathlib import Path

import pytest

from harness import BUILD
from mpi_settings import RANK_VARIABLE, SLURM_PLUGIN

SLURM = BUILD / "share/dcl/slurm"

SAVE = 'touch "checkpoints/checkpoint-$(printf %06d $((8 + $(wc -l <starts)))).h5"'


def queue_example(cluster, body, *options):
    """slurm/example.sbatch, unchanged, with `body` as its program."""
    shutil.copy(SLURM / "dcl_srun.sh", ".")
    Path("program").write_text(f"#!/bin/bash\necho >>starts\n{body}\n")
    Path("program").chmod(0o755)
    return cluster.sbatch("--ntasks=1", *options, SLURM / "example.sbatch")


def on_signal(action):
    return f"stop() {{ {action}; }}; trap stop TERM USR1; echo ready; while sleep 0.01; do :; done"


@pytest.mark.parametrize("request_", ["USR1@60", "B:USR1@60", "B:TERM@60"])
def test_a_warning_reaches_the_ranks_and_the_job_is_requeued(cluster, request_):
    job = queue_example(cluster, on_signal(f"{SAVE}; exit 75"), f"--signal={request_}")
    assert job.start().once_it_prints("ready").warn().wait() == "PENDING"
    assert job.code == 75
    assert "error" not in job.log()


def test_a_rank_that_stops_first_does_not_kill_the_others(cluster):
    body = f"(({RANK_VARIABLE} == 0)) || {{ sleep 0.3; {SAVE}; }}; exit 75"
    assert queue_example(cluster, body, "--ntasks=2").start().wait() == "PENDING"


def test_a_job_that_ran_into_its_limit_is_requeued_if_it_has_saved(cluster):
    job = queue_example(cluster, f"{SAVE}; echo ready; exec sleep 100")
    assert job.start().once_it_prints("ready").time_out(signal.SIGKILL).wait() == "PENDING"


def test_a_cancelled_job_saves_and_stays_cancelled(cluster):
    job = queue_example(cluster, on_signal(f"sleep 0.2; {SAVE}; exit 75"))
    assert job.start().once_it_prints("ready").cancel().wait() == "CANCELLED"
    assert list(Path("checkpoints").glob("*.h5"))


@pytest.mark.parametrize(("ending", "code"), [("exit 1", 1), ("exit 2", 2), ("kill -9 $$", 137)])
def test_a_failure_is_not_requeued(cluster, ending, code):
    job = queue_example(cluster, f"{SAVE}; {ending}")
    assert (job.start().wait(), job.code) == ("FAILED", code)


def test_a_job_that_has_stalled_until_its_time_was_up_is_requeued_if_it_has_saved(cluster):
    job = queue_example(cluster, f"(($(wc -l <starts) > 1)) || {SAVE}; exit 1")
    assert [job.start(seconds=0).wait() for _ in range(2)] == ["PENDING", "FAILED"]


def test_a_job_that_saves_nothing_new_is_not_requeued(cluster):
    job = queue_example(cluster, f"(($(wc -l <starts) > 2)) || {SAVE}; exit 75")
    assert [job.start().wait() for _ in range(3)] == ["PENDING", "PENDING", "FAILED"]
    assert job.code == 1
    assert job.log().count("made no progress") == 1


def test_a_job_that_is_always_preempted_before_it_saves_gives_up(cluster):
    job = queue_example(cluster, "echo ready; exec sleep 100")
    for mode in ["requeue", "cancel", "grace", "requeue", "requeue"]:
        assert job.start().once_it_prints("ready").preempt(mode).wait() == "PENDING"
    assert job.start().wait() == "FAILED"
    assert "no new checkpoint in 5 starts" in job.log()
    assert Path("starts").read_text() == 5 * "\n"


def test_copying_segments_counts_as_progress(cluster):
    two_rounds = 'echo "0 $(head -2 starts | wc -l)" >checkpoints/copied; exit 75'
    job = queue_example(cluster, two_rounds)
    assert [job.start().wait() for _ in range(3)] == ["PENDING", "PENDING", "FAILED"]


def test_a_job_that_cannot_be_requeued_says_how_to_go_on(cluster):
    job = queue_example(cluster, f"{SAVE}; exit 75", "--no-requeue")
    assert (job.start().wait(), job.code) == ("FAILED", 75)
    assert "Submit it again" in job.log()


def test_a_node_without_scontrol_still_runs_the_job(cluster):
    job = queue_example(cluster, f"{SAVE}; exit 75")
    (cluster.folder / "bin/scontrol").write_text("#!/bin/sh\nexit 127\n")
    cluster.env["SLURM_MPI_TYPE"] = SLURM_PLUGIN
    assert (job.start().wait(), job.code) == ("FAILED", 75)
    assert "Submit it again" in job.log()


def test_the_program_learns_what_an_older_slurm_does_not_pass_on(cluster):
    body = 'echo "$SLURM_JOB_END_TIME $SRUN_CPUS_PER_TASK"'
    job = queue_example(cluster, body, "--cpus-per-task=3")
    assert job.start().wait() == "COMPLETED"
    assert job.log() == f"{job['end']} 3\n"
