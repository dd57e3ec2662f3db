"""Inputs whose values are in other files, and inputs that change under a job."""

import os
import subprocess
import zlib
from pathlib import Path

import h5py
import numpy as np
import pytest

from harness import build_text, environment, execute, read_datasets, write_datasets
from tests.inputs.loading import VECTOR, refused, result, start

VALUES = np.arange(1, 5, dtype="f4")


def link_to(path, how, target="data.h5", name="a"):
    """Writes a file whose dataset is that of `target`, or for storage its bytes."""
    with h5py.File(path, "w") as file:
        if how == "link":
            file[name] = h5py.ExternalLink(target, "a")
        elif how == "virtual":
            layout = h5py.VirtualLayout((4,), "f4")
            layout[:] = h5py.VirtualSource(target, "a", (4,))
            file.create_virtual_dataset(name, layout)
        else:
            file.create_dataset(name, (4,), "f4", external=target)


def write_target(path, how, values=VALUES):
    values.tofile(path) if how == "storage" else write_datasets(path, a=values)


WAYS = ["link", "virtual", "storage"]


@pytest.mark.parametrize("how", WAYS)
def test_linked_values_load_and_count_in_a_checkpoint_as_stored(how):
    write_target("data.h5", how)
    link_to("in.h5", how)
    options = ["--input", "in.h5", "--checkpoint", "saved"]
    spec = "buffer double a[4]  run { load a  for i in 0..<2 { a[i] += 1 }  store a }"
    assert start(spec, *options, "--time-limit", "0.000001").code == 75
    saved = read_datasets(max(Path("saved").glob("checkpoint-*.h5")))
    assert saved["fingerprint/inputs/contents"][-1].tolist() == [16, zlib.crc32(VALUES.tobytes())]
    assert result(spec, *options).tolist() == [2, 3, 3, 4]


@pytest.mark.parametrize("how", WAYS)
def test_no_output_replaces_a_file_that_an_input_leads_to(how):
    Path("far").mkdir()
    write_target("far/data.h5", how)
    link_to("far/middle.h5", how, "far/data.h5" if how == "storage" else "data.h5")
    link_to("in.h5", "link", "far/middle.h5", name="not loaded")
    with h5py.File("in.h5", "a") as file:
        file["a"] = VALUES
    before = Path("far/data.h5").read_bytes()
    start(VECTOR, "--input", "in.h5", "--output", "far/data.h5").failed(2, "would replace")
    refused(VECTOR, ["--input", "in.h5", "--report", "far/middle.h5"], "would replace")
    assert Path("far/data.h5").read_bytes() == before


@pytest.mark.parametrize(
    ("how", "write", "phrase"),
    [
        ("link", lambda: None, "broken link to 'a' in the file data.h5"),
        ("link", lambda: link_to("data.h5", "link", "in.h5"), "broken link"),
        ("virtual", lambda: None, "source file data.h5 is missing"),
        ("virtual", lambda: write_datasets("data.h5", b=VALUES), "source 'a' in data.h5"),
        ("virtual", lambda: link_to("data.h5", "virtual", "gone.h5"), "gone.h5 is missing"),
        ("virtual", lambda: link_to("data.h5", "virtual", "in.h5"), "circle"),
        ("storage", lambda: None, "data.h5, which is missing"),
        ("storage", lambda: VALUES[:3].tofile("data.h5"), "data.h5, which is cut short"),
    ],
)
def test_values_that_are_not_where_an_input_says_are_refused(how, write, phrase):
    link_to("in.h5", how)
    write()
    refused(VECTOR, ["--input", "in.h5"], phrase)


def test_a_broken_link_within_a_file_is_named():
    write_datasets("in.h5", a=h5py.SoftLink("/old/name"))
    refused(VECTOR, ["--input", "in.h5"], "broken link to '/old/name'")


# The lines overfill a pipe, so the job cannot use its input until the test has read them.
HELD_UP = """
param int again = 0
buffer float a[4]
run {
  load a
  for i in 0..<4000 { print "{i:>500}" }
  if again { load a }
  store a
}
"""


def run_through(change, option, *options, spec=HELD_UP):
    command = [build_text(spec), "--input", option, *options]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen(command, env=environment(), bufsize=0, **pipes) as job:
        assert job.stdout.read(1) == b" "
        change()
        return job.communicate(timeout=180)[1].decode(), job.returncode


SAVERS = {
    "a.npy": np.save,
    "a.csv": lambda path, values: np.savetxt(path, values),
    "a.h5": lambda path, values: write_datasets(path, a=values),
}


@pytest.mark.parametrize("path", SAVERS)
def test_an_input_that_is_rewritten_stops_the_job(path):
    SAVERS[path](path, VALUES)
    errors, code = run_through(lambda: SAVERS[path](path, VALUES + 1), f"a={path}")
    assert (code, f"the input {path} has changed" in errors) == (1, True), errors
    assert not Path("job.h5").exists()


def test_an_input_that_is_written_through_a_memory_map_stops_the_job():
    if execute(["stat", "-fc", "%T", "."]).stdout == "tmpfs\n":
        pytest.skip("tmpfs keeps no time for such writes")
    mapped = np.lib.format.open_memmap("in.npy", "w+", VALUES.dtype, VALUES.shape)
    mapped[:] = VALUES
    errors, code = run_through(lambda: mapped.fill(9), "a=in.npy")
    assert (code, "in.npy has changed" in errors) == (1, True), errors


@pytest.mark.parametrize("again", [0, 1])
@pytest.mark.parametrize("how", WAYS)
def test_a_linked_file_that_is_rewritten_stops_the_job(how, again):
    write_target("data.h5", how)
    link_to("in.h5", how)
    options = ["in.h5", "--set", f"again={again}"]
    errors, code = run_through(lambda: write_target("data.h5", how, VALUES + 1), *options)
    assert (code, "data.h5 has changed" in errors) == (1, True), errors


@pytest.mark.parametrize(("rewritten", "expected"), [(0, 0), (1, 1), (2, 0)])
def test_a_frame_depends_only_on_its_own_source(rewritten, expected):
    layout = h5py.VirtualLayout((3, 4), "f4")
    for i in range(3):
        layout[i] = h5py.VirtualSource(write_datasets(f"{i}.h5", a=VALUES * i), "a", (4,))
    with h5py.File("in.h5", "w") as file:
        file.create_virtual_dataset("a", layout)
    spec = HELD_UP.replace("load a", 'load a as "a"[1]')
    errors, code = run_through(lambda: os.utime(f"{rewritten}.h5", (0, 0)), "in.h5", spec=spec)
    assert code == expected, errors


@pytest.mark.parametrize("path", SAVERS)
def test_an_input_that_is_replaced_by_another_file_keeps_its_values(path):
    SAVERS[path](path, VALUES)
    SAVERS[path](f"new-{path}", VALUES + 1)
    errors, code = run_through(
        lambda: os.rename(f"new-{path}", path), f"a={path}", "--set", "again=1"
    )
    assert code == 0, errors
    assert read_datasets("job.h5")["a"].tolist() == [1, 2, 3, 4]
