"""`dcl doctor` says what a job would use, and names each fault with its remedy."""

import os
import re
from pathlib import Path

import pytest

from file_systems import on_nfs
from harness import DCL, MPIRUN_ENVIRONMENT, ROOT, dcl, execute, mpirun, shared_library

pytestmark = pytest.mark.xdist_group("doctor")


def lines_of(outcome):
    return dict(re.findall(r"^(\S+) +(.*)", outcome.stdout, re.MULTILINE))


def test_a_sound_installation_is_described_and_runs_a_job():
    Path("my jobs").mkdir()
    said = lines_of(dcl("doctor", "my jobs").succeeded())

    assert "PROBLEM" not in said
    assert os.access(said["Compiler"], os.X_OK)
    launcher_version = re.search(r"\d+\.\d+\.\d+", execute([said["Launcher"], "--version"]).stdout)
    assert launcher_version[0] in said["MPI"]
    assert said["Folder"].startswith(f"{Path('my jobs').resolve()} is on ")
    assert "ran right on 2 ranks" in said["Job"]
    assert not os.listdir("my jobs")


@pytest.mark.parametrize(
    ("env", "phrases"),
    [
        ({"DCL_CXX": "no-such-compiler"}, ["cannot find the C++ compiler", "Set DCL_CXX"]),
        ({"DCL_MPIEXEC": "no-such-launcher"}, ["cannot find the MPI launcher", "Set DCL_MPIEXEC"]),
        ({"DCL_MPIEXEC": "true"}, ["did not run on 2 ranks", "DCL_MPIEXEC"]),
        ({"DCL_CXX": "false"}, ["could not be built", "Set DCL_CXX"]),
        ({"OCL_ICD_VENDORS": "/nonexistent"}, ["no OpenCL device", "Install"]),
        ({"DCL_SYSFS": "sys"}, ["NVIDIA's kernel driver", "libnvidia-opencl.so.1"]),
    ],
)
def test_a_fault_is_named_with_its_remedy(env, phrases):
    if "GPU" in dcl("devices").stdout:
        pytest.skip("this node has a GPU")
    Path("sys/module/nvidia").mkdir(parents=True)
    outcome = dcl("doctor", env=env)
    assert outcome.code == 1 and "PROBLEM" in outcome.stdout
    for phrase in phrases:
        assert phrase in outcome.stdout


@pytest.mark.parametrize(("folder", "cause"), [("nowhere", "No such"), ("a.cl", "Not a directory")])
def test_a_folder_that_jobs_cannot_use_is_one_fault(folder, cause):
    Path("a.cl").touch()
    for outcome in [dcl("doctor", folder), mpirun(2, DCL, "doctor", folder)]:
        assert outcome.code == 1 and cause in lines_of(outcome)["PROBLEM"]
        assert "Name a folder" in outcome.stdout and "error:" not in outcome.stderr


def test_devices_are_found_where_the_home_folder_cannot_be_written():
    unwritable = {"XDG_CACHE_HOME": "/proc/none", "HOME": "/proc/none", "POCL_CACHE_DIR": None}
    assert "CPU" in dcl("devices", env=unwritable).succeeded().stdout


def test_under_a_launcher_it_checks_the_ranks_and_the_folder():
    said = lines_of(mpirun(3, *on_nfs(), DCL, "doctor").succeeded())
    assert said["Ranks"].startswith("3 on 1 node")
    assert " is on NFS" in said["Folder"] and "has arrived" in said["Sharing"]
    assert not os.listdir()


def test_a_folder_that_one_rank_does_not_share_is_a_fault():
    Path("local").mkdir()
    own_mounts = ["unshare", "--mount", "sh", "-c", 'mount -t tmpfs none local && exec "$@"', "sh"]
    if execute([*own_mounts, "true"]).code != 0:
        pytest.skip("a folder of one's own needs a mount namespace")
    doctor = [DCL, "doctor", "local"]
    command = ["mpirun", "-n", 1, *doctor, ":", "-n", 1, *own_mounts, *doctor]
    outcome = execute(command, env=MPIRUN_ENVIRONMENT)
    assert outcome.code == 1 and "1 rank cannot write to a file that rank 0" in outcome.stdout


@pytest.mark.parametrize(
    ("ranks", "granted", "problem"),
    [(2, 2, None), (3, 2, "share the GPU"), (2, 4, "has granted 4 GPUs")],
)
def test_every_gpu_must_be_taken_once(ranks, granted, problem):
    two_gpus = [
        f"LD_PRELOAD={shared_library(ROOT / 'tests/nodes/rocm.c')}",
        "POCL_DEVICES=pthread pthread",
    ]
    outcome = mpirun(ranks, "env", *two_gpus, f"SLURM_GPUS_ON_NODE={granted}", DCL, "doctor")
    said = lines_of(outcome)
    assert f"{ranks} ranks, 2 GPUs" in said["Node"]
    assert outcome.code == (1 if problem else 0)
    assert problem in said["PROBLEM"] if problem else "PROBLEM" not in said
