"""A run's energy, from stand-ins for RAPL, hwmon and NVML."""

import json
import os
import signal
import time
from pathlib import Path

import pytest

from harness import MPIRUN_ENVIRONMENT, build_text, dcl, execute, run
from live_job import LiveJob
from tests.energy.sensors import GPU_CHIP, counter, one_package, rapl_zone, sysfs

pytestmark = pytest.mark.xdist_group("measuring")

KERNELS = "kernel void turn(global uint* a) { a[get_global_id(0)] += 3; }"
SPEC = """source "job.cl"  param long passes = 1  buffer uint a[4096]
    run { for pass in 0..<passes { turn(a) over (4096)  if pass == 9 { print "{sum(a)}" } } }"""
ON_GPU = {"DCL_STAND_IN_GPU": "yes"}

NVML = r"""
#include <cstdlib>
#include <cstring>
#include <ctime>
extern "C" {
const char* nvmlErrorString(int code) {
  return code == 4 ? "Insufficient Permissions" : "Not Found";
}
int nvmlInit_v2() { return 0; }
int nvmlDeviceGetHandleByPciBusId_v2(const char* id, void**) {
  return strcmp(id, "ffff:00:00.0") ? 6 : 0;
}
int nvmlDeviceGetEnforcedPowerLimit(void*, unsigned* milliwatts) { *milliwatts = 700000; return 0; }
int nvmlDeviceGetTotalEnergyConsumption(void*, unsigned long long* millijoules) {
  timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  *millijoules = 300 * (now.tv_sec * 1000ULL + now.tv_nsec / 1000000);
  return getenv("REFUSE") ? 4 : 0;
}
}
"""


def lasting(seconds, env, ranks=1, *options):
    """The report and the summary of a job that is stopped when it has run for at least so long."""
    command = ["mpirun", "-n", ranks, build_text(SPEC, KERNELS), "--set", "passes=1e15", *options]
    with LiveJob(
        [*command, "--checkpoint", "saved", "--report", "r.json"], MPIRUN_ENVIRONMENT | env
    ) as job:
        job.wait_until(job.stdout, "its first passes")
        time.sleep(seconds)
        os.kill(job.ranks()[0], signal.SIGUSR1)
        outcome = job.outcome()
    assert outcome.code == 75, outcome.stderr
    return json.loads(Path("r.json").read_text()), outcome.stderr


def about(watts):
    return pytest.approx(watts, rel=0.15)


@pytest.mark.slow
def test_sockets_and_memory_count_once_for_a_node_and_a_wrap_loses_nothing():
    zones = (
        rapl_zone("intel-rapl:0", "package-0", counter(100, wraps_at_joules=200), joules=200)
        | rapl_zone("intel-rapl:0:0", "core", counter(70))
        | rapl_zone("intel-rapl:0:1", "dram", counter(40))
        | rapl_zone("intel-rapl:1", "package-1", counter(60))
        | rapl_zone("intel-rapl:1:0", "dram", lambda _: 0)
        | rapl_zone("intel-rapl:2", "psys", counter(500))
        | rapl_zone("intel-rapl-mmio:0", "package-0", counter(100))
    )
    with sysfs(zones) as env:
        report, summary = lasting(2.5, env, 2, "--devices", "cpu")
    [cpu] = report["energy"]["devices"]
    assert (cpu["sensor"], cpu["rank"], cpu["why_null"]) == ("RAPL", 0, None)
    assert report["watts"] == cpu["watts"] == about(100 + 40 + 60)
    assert report["joules"] == cpu["joules"] == about(200 * cpu["seconds"])
    assert report["energy"]["basis"] == "measured"
    assert " W, measured\n" in summary

    dcl("report", "r.json", "-o", "r.html").succeeded()
    assert "Energy, measured" in Path("r.html").read_text()


def test_ranks_that_share_a_gpu_count_it_once_and_their_host_beside_it():
    gauge = {f"{GPU_CHIP}/power1_average": lambda _: 250_000_000}
    host = {
        "class/hwmon/hwmon0/name": lambda _: "amd_energy",
        "class/hwmon/hwmon0/energy1_label": lambda _: "Ecore000",
        "class/hwmon/hwmon0/energy1_input": counter(30),
        "class/hwmon/hwmon0/energy2_label": lambda _: "Esocket0",
        "class/hwmon/hwmon0/energy2_input": counter(80),
    }
    with sysfs(gauge | host) as env:
        report, _ = lasting(2.1, env | ON_GPU, 3, "--devices", "gpu")
    gpu, cpus = report["energy"]["devices"]
    assert (gpu["device"], gpu["sensor"], gpu["computes"]) == ("stand-in GPU", "hwmon", True)
    assert (cpus["sensor"], cpus["computes"]) == ("hwmon", False)
    assert (gpu["watts"], cpus["watts"]) == (about(250), about(80))
    assert report["joules"] == pytest.approx(gpu["joules"] + cpus["joules"])


def test_nvml_is_loaded_if_it_is_there_and_says_why_it_gives_nothing():
    Path("nvml.cpp").write_text(NVML)
    execute(["g++", "-shared", "-fPIC", "nvml.cpp", "-o", "libnvidia-ml.so.1"]).succeeded()
    env = ON_GPU | {"LD_LIBRARY_PATH": str(Path.cwd())}

    report, summary = lasting(2.1, env, 1, "--devices", "gpu")
    assert (report["energy"]["devices"][0]["sensor"], report["watts"]) == ("NVML", about(300))
    assert "measured without the hosts' CPUs" in summary

    def without_energy(more):
        outcome = run(
            build_text(SPEC, KERNELS), 1, "--devices", "gpu", "--set", "passes=0", env=env | more
        )
        assert outcome.succeeded().report["joules"] is outcome.report["watts"] is None
        return outcome.report["energy"]["why_null"]

    assert "too short for NVML, which needs 2 s" in without_energy({})
    assert "Insufficient Permissions" in without_energy({"REFUSE": "1"})


@pytest.mark.parametrize(
    ("energy", "phrase"),
    [
        (lambda _: 5_000_000, "the RAPL counter stands still"),
        (lambda _: "", "energy_uj gives no number"),
        # Each reading is below the last, by far less than a wrap would give.
        (lambda seconds: int(1e9 - 1e6 * seconds), "the RAPL counter was reset"),
    ],
)
def test_a_faulty_counter_gives_no_energy_but_the_reason(energy, phrase):
    with sysfs(rapl_zone("intel-rapl:0", "package-0", energy)) as env:
        report, _ = lasting(0.2, env, 1, "--devices", "cpu")
    assert report["joules"] is None
    assert phrase in report["energy"]["why_null"]


def test_with_no_sensor_or_no_permission_the_job_runs_and_says_so():
    program = build_text(SPEC, KERNELS)
    outcome = run(program, 1, "--devices", "cpu").succeeded()
    assert outcome.report["joules"] is None
    assert "no RAPL or hwmon sensor" in outcome.report["energy"]["why_null"]
    assert "energy" not in outcome.stderr

    files = one_package(50) | {"class/powercap/intel-rapl:0/energy_uj": lambda _: 7}
    with sysfs(files) as env:
        Path("sys/class/powercap/intel-rapl:0/energy_uj").chmod(0)
        as_user = ["setpriv", "--bounding-set", "-dac_override,-dac_read_search"]
        command = [*(as_user if os.geteuid() == 0 else []), program, "--devices", "cpu"]
        execute([*command, "--report", "r.json"], env=env).succeeded()
    assert "Permission denied" in json.loads(Path("r.json").read_text())["energy"]["why_null"]
