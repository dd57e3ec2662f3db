"""Saving and going on. With `--time-limit 0` a run stops as soon as it has made a pass."""

import shutil
import subprocess
import tarfile
import time
import zlib
from pathlib import Path

import h5py
import numpy as np
import pytest

from harness import (
    MPIRUN_ENVIRONMENT,
    build_text,
    environment,
    execute,
    read_datasets,
    run,
    write_datasets,
)
from resumable import KERNELS, SALT, SPEC, assert_output_is_right, expected, go

AT_ONCE = ("--time-limit", 0)


def checkpoints():
    return sorted(Path("saved").glob("*.h5"))


@pytest.mark.slow
def test_a_job_that_stops_at_every_chance_gives_the_unbroken_result_on_changing_ranks():
    lines, runs = "", 0
    for ranks in [1, 3, 1, 2, 1, 4, 1] * 10:
        modes = {"DCL_OVERLAP": "always", "DCL_CPU_MEMORY": ["shared", "copied"][runs % 2]}
        outcome = go(ranks, *AT_ONCE, "--quiet", env=modes)
        assert outcome.code in (0, 75), outcome.stderr
        assert "warning" not in outcome.stderr
        assert (outcome.report["resumed"], outcome.report["finished"]) == (
            runs > 0,
            not outcome.code,
        )
        lines, runs = lines + outcome.stdout, runs + 1
        if outcome.code == 0:
            break
        assert not Path("job.h5").exists()

    assert runs > 15
    assert lines == "round 0\nround 1\nround 2\n"
    assert_output_is_right()
    assert not list(Path().rglob("dcl-unfinished-*"))


def test_the_model_takes_both_branches():
    starts = [0, *expected()["frames"][:-1, 0, 0]]
    assert {start % 2 for start in starts} == {0, 1}


def test_a_checkpoint_is_an_hdf5_file_with_checksums_that_zlib_confirms():
    go(3).succeeded()
    path = checkpoints()[0]

    with h5py.File(path) as file:
        assert file.attrs["dcl.format"] == 1
        assert np.array_equal(file["buffers/u"], expected()["frames"][-1])
        assert np.array_equal(file["buffers/salt"], SALT)
        assert file["buffers/untouched"].shape == (5, 4)
        assert file["variables/real"][()] == expected()["real"][-1]
        assert file["parameters/seed"][()] == 7
        assert file["place"][()].tolist() == [[1, 3, 0, 3, 0, 1]]
        assert file["fingerprint/spec"][0].decode() == SPEC
        for buffer in file["buffers"].values():
            assert buffer.attrs["crc32"] == zlib.crc32(buffer[()].tobytes())
    heading, rest = path.read_bytes().split(b"\n", 1)
    assert heading.decode().endswith(f"{len(rest):020} more bytes, CRC-32 {zlib.crc32(rest):08x}")


def test_a_finished_job_says_so_and_makes_its_output_again_only_if_it_is_gone():
    go(2).succeeded()
    before = {path: path.stat().st_mtime_ns for path in Path().rglob("*") if path.is_file()}

    again = go(3).succeeded()

    assert "already finished" in again.stderr and again.stdout == ""
    assert {path: path.stat().st_mtime_ns for path in before} == before
    assert "warning" not in again.stderr
    Path("job.h5").write_text("edited")
    assert "job.h5 has been changed" in go(1).succeeded().stderr
    assert Path("job.h5").read_text() == "edited"
    Path("job.h5").unlink()
    assert go(1).succeeded().report["launches"] == 0
    assert_output_is_right()


def test_the_bound_of_each_top_level_loop_can_be_raised_again_and_again():
    for ranks, rounds, tail in [(1, 0, 1), (2, 2, 1), (3, 2, 3), (1, 5, 3)]:
        options = ("--set", f"rounds={rounds}", "--set", f"tail={tail}", "--checkpoint-every", 0)
        outcome = go(ranks, *options).succeeded()
        assert_output_is_right(rounds=rounds, tail=tail)
        assert len(checkpoints()) <= 3
    assert outcome.stdout == "round 2\nround 3\nround 4\n"
    go(1, "--set", "rounds=4", "--set", "tail=3").failed(2, "rounds=5", "only be raised")


def test_the_bound_of_a_stopped_job_can_be_raised():
    assert go(2, *AT_ONCE).code == 75
    assert go(3, "--set", "rounds=4").succeeded().report["resumed"]
    assert_output_is_right(rounds=4)


def test_a_bound_that_is_also_used_elsewhere_cannot_be_raised():
    spec = SPEC.replace("var long total = seed", "var long total = rounds")
    go(1, spec=spec).succeeded()
    go(1, "--set", "rounds=4", spec=spec).failed(2, "rounds=3", "rounds=4")


def test_a_checkpoint_of_another_job_is_refused_with_what_differs():
    assert go(1, *AT_ONCE).code == 75

    go(2, "--set", "seed=8").failed(2, "checkpoint-000001.h5", "seed=7", "seed=8")
    go(1, spec=SPEC.replace("real * 3", "real * 4")).failed(2, "spec", "line 40")
    go(1, kernels=KERNELS.replace("3 *", "5 *")).failed(2, "kernel file job.cl has changed")
    (SALT + 1).tofile("salt.raw")
    go(2).failed(2, "input salt=salt.raw has changed")

    SALT.tofile("salt.raw")
    windows = {
        "spec": SPEC.replace("\n", "\r\n"),
        "kernels": "\ufeff" + KERNELS.replace("\n", "\r\n"),
    }
    assert go(1, **windows).succeeded().report["resumed"]
    assert_output_is_right()


LINKED = """
param int at = 0
buffer int a[4]
run {
  load a
  let known = {a[1], a[2]}
  for i in 0..<3 { print "{known[i * at * a[0]]}" }
  store a
}
"""


@pytest.mark.parametrize("link", ["external", "virtual"])
def test_a_dataset_that_an_input_links_to_is_part_of_the_fingerprint(link):
    write_datasets("data.h5", a=[1, 2, 3, 4])
    with h5py.File("in.h5", "w") as file:
        layout = h5py.VirtualLayout((4,), "i8")
        layout[:] = h5py.VirtualSource("data.h5", "a", (4,))
        if link == "external":
            file["a"] = h5py.ExternalLink("data.h5", "a")
        else:
            file.create_virtual_dataset("a", layout)
    options = ("--input", "in.h5", "--checkpoint", "saved", *AT_ONCE)
    assert [run(build_text(LINKED), ranks, *options).code for ranks in (1, 2)] == [75, 75]

    write_datasets("data.h5", a=[1, 2, 3, 5])

    run(build_text(LINKED), 1, *options).failed(2, "dataset 'a' has changed")


def test_a_restored_table_has_its_entries_and_its_name():
    write_datasets("in.h5", a=[1, 2, 3, 4])
    options = ("--input", "in.h5", "--checkpoint", "saved", "--set", "at=1")
    assert run(build_text(LINKED), 1, *options, *AT_ONCE).stdout == "2\n"
    assert run(build_text(LINKED), 1, *options).failed(2, "the table 'known'").stdout == "3\n"


def flip_a_bit(path, at):
    contents = bytearray(path.read_bytes())
    contents[at] ^= 4
    path.write_bytes(contents)


def offset_of_u(path):
    with h5py.File(path) as file:
        return file["buffers/u"].id.get_offset()


DAMAGE = {
    "empty": lambda path: path.write_bytes(b""),
    "truncated": lambda path: path.write_bytes(path.read_bytes()[:-100]),
    "heading": lambda path: flip_a_bit(path, 3),
    "superblock": lambda path: flip_a_bit(path, 4110),
    "buffer": lambda path: flip_a_bit(path, offset_of_u(path) + 77),
    "last byte": lambda path: flip_a_bit(path, -1),
    "segment": lambda _: flip_a_bit(max(Path("saved/segments").iterdir()), 2100),
}


@pytest.mark.parametrize("kind", DAMAGE)
def test_a_damaged_checkpoint_is_named_and_the_one_before_is_used(kind):
    go(2).succeeded()
    older, newest = checkpoints()
    Path("job.h5").unlink()
    DAMAGE[kind](newest)

    stderr = go(3).succeeded().stderr

    assert f"warning: {newest} is damaged" in stderr
    assert f"resuming from {older}" in stderr
    assert_output_is_right()


def contents_of_folder():
    return {path: path.read_bytes() for path in Path("saved").rglob("*") if path.is_file()}


def test_with_no_good_checkpoint_the_job_stops_and_deletes_nothing():
    for _ in range(3):
        assert go(1, *AT_ONCE).code == 75
    assert [path.name for path in checkpoints()] == ["checkpoint-000002.h5", "checkpoint-000003.h5"]
    for path in checkpoints():
        flip_a_bit(path, 600)
    before = contents_of_folder()

    assert go(2).failed(1, "no good checkpoint").stderr.count("is damaged") == 2
    assert contents_of_folder() == before


def test_a_later_format_is_refused():
    assert go(1, *AT_ONCE).code == 75
    path = checkpoints()[0]
    with h5py.File(path, "r+") as file:
        file.attrs["dcl.format"] = 2
    rest = path.read_bytes().split(b"\n", 1)[1]
    heading = f"dcl checkpoint: {len(rest):020} more bytes, CRC-32 {zlib.crc32(rest):08x}\n"
    path.write_bytes(heading.encode() + rest)

    go(1).failed(2, "has format 2")


def test_a_checkpoint_of_format_1_still_resumes_and_warns_of_another_device():
    """The archive is of this job in its third round, with its device renamed."""
    with tarfile.open(Path(__file__).with_name("checkpoint-format-1.tar.gz")) as archive:
        archive.extractall()

    outcome = go(2).succeeded()

    assert outcome.stdout == "round 2\n"
    assert "computed on another device" in outcome.stderr
    assert "may round differently" in outcome.stderr
    assert_output_is_right()


LARGE_KERNELS = """
kernel void turn(global const uint* from, global uint* to, int n) {
  const int x = get_global_id(0), y = get_global_id(1);
  to[y * n + x] = from[y * n + x] * 5 + 1;
}
"""

LARGE = """source "job.cl"
param int n
param int steps
param int more = 1
buffer uint u[n, n], v[n, n], resting[n, n]
kernel turn per item (x, y) { reads from[y, x]  overwrites to[y, x]  split x }
run {
  u[y in 0..<n, 0..<n] = y
  resting[3, *] = 9
  for step in 0..<steps { turn(u, v, n) over (n, n)  swap u, v }
  for step in 0..<more { v[0, 0] = 1 }
  store u  store resting
}
"""


def large(ranks, n, steps, *options):
    sizes = ("--set", f"n={n}", "--set", f"steps={steps}")
    return run(build_text(LARGE, LARGE_KERNELS), ranks, *sizes, "--checkpoint", "saved", *options)


def turned(n, turns):
    """Each turn takes v to 5 v + 1, so it multiplies 4 v + 1 by 5."""
    factor = pow(5, int(turns), 1 << 34)
    return np.array([[((4 * y + 1) * factor >> 2) % (1 << 32)] for y in range(n)])


def assert_large_is_right(n, turns):
    output = read_datasets("job.h5")
    assert (output["u"] == turned(n, turns)).all()
    assert (output["resting"] == 9 * (np.arange(n) == 3)[:, None]).all()


def test_columns_larger_than_the_memory_limit_are_saved_and_outlive_the_file_they_came_from():
    assert large(2, 3000, 7, *AT_ONCE, "--checkpoint-memory", 0).code == 75
    first = checkpoints()[0]

    large(3, 3000, 7, "--checkpoint-memory", 33).succeeded()

    assert not first.exists()
    assert_large_is_right(3000, 7)


@pytest.mark.parametrize("ranks", [1, 3])
def test_a_time_limit_stops_ranks_that_never_exchange_anything(ranks):
    outcome = large(ranks, 300, 2_000_000_000, "--time-limit", 2)

    assert outcome.code == 75, outcome.stderr
    with h5py.File(checkpoints()[-1]) as file:
        assert (file["buffers/u"][()] == turned(300, file["place"][0, 1])).all()


def test_the_end_of_a_slurm_allocation_is_the_default_time_limit():
    assert go(2, env={"SLURM_JOB_END_TIME": str(int(time.time()))}).code == 75
    go(2, env={"SLURM_JOB_END_TIME": str(int(time.time()) + 3600)}).succeeded()


def test_a_full_disk_leaves_the_earlier_checkpoint_whole():
    assert large(1, 600, 9, *AT_ONCE).code == 75
    before = contents_of_folder()
    script = """
        mkdir small && mount -t tmpfs -o size=4m none small && cp -r --sparse=always saved small &&
        { mpirun -n 2 "$@" --checkpoint small/saved; code=$?; cp -r small/saved after; exit $code; }
    """
    job = [build_text(LARGE, LARGE_KERNELS), "--set", "n=600", "--set", "steps=9"]
    own_mounts = ["unshare", "--map-root-user", "--mount"]
    if execute([*own_mounts, "true"]).code != 0:
        pytest.skip("a small disk needs a mount namespace")

    command = [*own_mounts, "sh", "-c", script, "sh", *job]
    execute(command, env=MPIRUN_ENVIRONMENT).failed(1, "No space left on device")

    shutil.rmtree("saved")
    Path("after").rename("saved")
    assert contents_of_folder() == before
    large(3, 600, 9).succeeded()
    assert_large_is_right(600, 9)


def test_a_second_job_on_a_folder_is_refused_until_the_first_is_killed():
    job = [build_text(LARGE, LARGE_KERNELS), "--set", "n=50", "--set", "steps=2000000000"]
    command = [*job, "--checkpoint", "saved", "--checkpoint-every", "0.1", "--quiet"]
    with subprocess.Popen(
        command, env=environment({"OMPI_MCA_ess_singleton_isolated": "1"})
    ) as first:
        try:
            while not Path("saved").exists() or not checkpoints():
                assert first.poll() is None
                time.sleep(0.05)
            large(2, 50, 2_000_000_000).failed(2, "another job")
        finally:
            first.kill()
    assert large(2, 50, 2_000_000_000, *AT_ONCE).report["resumed"]


@pytest.mark.parametrize(
    ("options", "phrase"),
    [
        (["--time-limit", 5], "--checkpoint"),
        (["--checkpoint", "saved", "--checkpoint-every", "nan"], "'nan' is not a number"),
        (["--checkpoint", "saved", "--time-limit=-1"], "'-1' is not a number"),
        (["--checkpoint", "salt.raw/below"], "salt.raw"),
        (["--output", "nowhere/job.h5"], "folder does not exist"),
        (["--input", "marks=gone.npy"], "gone.npy"),
    ],
)
def test_check_finds_bad_options_with_no_device_and_changes_nothing(options, phrase):
    SALT.tofile("salt.raw")
    command = [build_text(SPEC, KERNELS), "--check", "--input", "salt=salt.raw"]
    no_device = {"OCL_ICD_VENDORS": "/nonexistent"}

    execute([*command, "--checkpoint", "a/b"], env=no_device).succeeded()
    execute([*command, *options], env=no_device).failed(2, phrase)
    assert [path.name for path in Path().iterdir()] == ["salt.raw"]
