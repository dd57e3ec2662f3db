"""The output is put together from segments through stops and kills, and past damage."""

import os
import signal
from pathlib import Path

import h5py
import numpy as np
import pytest

from harness import MPIRUN_ENVIRONMENT, assert_same_bits, build_text, mpirun, read_datasets, sweep
from live_job import LiveJob

SPEC = """
param int n = 5
param int steps = 4
buffer int a[n]
buffer float3 b[2]
run {
  store a[0..<2] as "first"
  for s in 0..<steps {
    a[i in *] = i + s
    b = s
    append a  append b
  }
  print "last statement"
  store b as "last"
}
"""
SAVING = ["--checkpoint", "saved"]
# A rank copies 64 MiB in a round, so a lone one needs four for these frames.
N = 13_000_003
LARGE = [*SAVING, "--set", f"n={N}"]
pytestmark = pytest.mark.xdist_group("final copy")


def go(ranks, *options):
    return mpirun(ranks, build_text(SPEC), *options)


def assert_output_is_right(n, steps=4, path="job.h5"):
    output = read_datasets(path)
    assert sorted(output) == ["a", "b", "first", "last"]
    frames = np.arange(steps, dtype=np.int32)[:, None]
    assert_same_bits(output["a"], frames + np.arange(n, dtype=np.int32))
    assert_same_bits(output["b"], np.repeat(frames, 6).reshape(steps, 2, 3).astype(np.float32))
    assert not list(Path().rglob("dcl-unfinished-*"))
    assert not {"ending", "copied"} & set(os.listdir("saved"))


def reach_the_copy():
    """Leaves a job that has run its last statement, and has copied one round."""
    go(1, *LARGE).succeeded()
    Path("job.h5").unlink()
    outcome = go(1, *LARGE, "--time-limit", 0)
    assert outcome.code == 75 and "stopped at saved/ending" in outcome.stderr, outcome.stderr
    assert not Path("job.h5").exists()


def flip_a_bit(segment):
    path = Path(f"saved/segments/segment-{segment:06}")
    with path.open("r+b") as file:
        file.seek(-1, os.SEEK_END)
        last = file.read()[0]
        file.seek(-1, os.SEEK_END)
        file.write(bytes([last ^ 1]))


def test_the_copy_heeds_the_time_limit_and_goes_on_with_other_ranks():
    reach_the_copy()
    second = go(1, *LARGE, "--time-limit", 0)
    third = go(2, *LARGE, "--time-limit", 0)

    assert (second.code, third.code) == (75, 0)
    assert second.stdout == third.stdout == ""
    assert_output_is_right(N)


@pytest.mark.slow
def test_the_copy_goes_on_after_a_kill():
    reach_the_copy()
    before = Path("saved/copied").read_text()
    with LiveJob(["mpirun", "-n", 1, build_text(SPEC), *LARGE], MPIRUN_ENVIRONMENT) as job:
        job.wait_until(lambda: 0 in job.ranks(), "the rank to start")
        rank = job.ranks()[0]
        job.wait_until(lambda: Path("saved/copied").read_text() != before, "a round")
        os.kill(rank, signal.SIGKILL)

    # With four rounds to do, this would stop again.
    go(2, *LARGE, "--time-limit", 0).succeeded()
    assert_output_is_right(N)


@pytest.mark.slow
@pytest.mark.parametrize("damage", sweep(["values"], ["structure", "length"]))
def test_a_draft_that_has_changed_between_runs_is_made_again(damage):
    reach_the_copy()
    (draft,) = Path().glob("dcl-unfinished-*")
    with draft.open("r+b") as file:
        if damage == "length":
            file.truncate(10**6)
        else:
            file.seek(10**6 if damage == "values" else file.read(4096).index(b"steps"))
            file.write(b"?")

    go(2, *LARGE).succeeded()

    assert_output_is_right(N)
    with h5py.File("job.h5") as output:
        assert output.attrs["steps"] == 4


@pytest.mark.slow
def test_a_copy_under_way_gives_way_to_another_output_and_to_a_raised_bound():
    reach_the_copy()
    Path("far").mkdir()
    go(1, *LARGE, "--output", "far/job.h5").succeeded()
    assert_output_is_right(N, path="far/job.h5")

    assert go(1, *LARGE, "--time-limit", 0).code == 75
    go(2, *LARGE, "--set", "steps=5").succeeded()
    assert_output_is_right(N, 5)


@pytest.mark.slow
def test_damage_since_the_job_started_does_not_reach_the_output():
    reach_the_copy()
    flip_a_bit(max(int(path.name[8:]) for path in Path("saved/segments").iterdir()))

    go(2, *LARGE).failed(1, "the dataset 'last'", "has changed")

    assert go(2, *LARGE).succeeded().stdout == "last statement\n"
    assert_output_is_right(N)


def test_a_job_goes_on_past_a_damaged_segment_if_told_to_and_says_what_is_lost():
    for steps in (2, 3, 5, 6):
        go(1, *SAVING, "--set", f"steps={steps}").succeeded()
    whole = Path("saved/segments/segment-000001").read_bytes()
    flip_a_bit(1)
    further = [*SAVING, "--set", "steps=7"]
    lost = "frames 0 to 1 of 'a', frames 0 to 1 of 'b', the dataset 'first'"

    go(2, *further).failed(1, "segment-000001", lost, "--accept-lost-frames")
    said = go(2, *further, "--accept-lost-frames").succeeded().stderr

    assert f"warning: the output job.h5 lacks {lost}" in said
    with h5py.File("job.h5") as file:
        assert sorted(file) == ["a", "b", "last"]
        assert file["a"].attrs["dcl.lost_frames"].tolist() == [[0, 1]]
        assert file["a"][:, 0].tolist() == [0, 0, 2, 3, 4, 5, 6]
        np.testing.assert_array_equal(file["b"][:, 1, 2], [np.nan, np.nan, 2, 3, 4, 5, 6])

    Path("saved/segments/segment-000001").write_bytes(whole)
    Path("job.h5").unlink()
    go(1, *further).succeeded()
    assert_output_is_right(5, 7)
