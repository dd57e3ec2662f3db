"""Each of dcl's features works on the CUDA back end. Expected values are worked out by NumPy."""

import json
import sqlite3
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from examples.support import catalogue
from harness import BUILD, DCL, build_text, execute, read_datasets, set_options
from tests.gpu.on_gpu import (
    DEVICES,
    PEERS,
    SINGLE,
    TIMEOUT,
    WORKERS,
    Way,
    assert_output_has,
    no_cpu_will_do,
    ways,
)

KERNELS = """
kernel void stir(global const uint* from, global uint* to, int n) {
  const int i = get_global_id(0);
  to[i] = from[max(i - 1, 0)] * 3 + from[min(i + 1, n - 1)] + 1;
}
kernel void churn(global const uint* from, global uint* to, int n, int rounds) {
  const int i = get_global_id(0);
  uint x = from[i];
  for (int r = 0; r < (i < n / 4 ? rounds : 1); ++r) x = x * 1664525 + (x >> 13);
  to[i] += x;
}
kernel void upwind(global const uint* from, global const float* speed, global uint* to, int n) {
  const int i = get_global_id(0);
  to[i] = from[clamp(i - (int)speed[i], 0, n - 1)] + 1;
}
"""
N = 2**18
SPEC = f"""source "job.cl"
let n = {N}
param int steps = 12
param int rounds = 40
param int behind = 0
buffer uint u[n], v[n], seen[n]
kernel stir per item (i) {{ reads from[i-1..i+1]  overwrites to[i] }}
run {{
  u[i in *] = 7 * i
  for step in 0..<steps {{
    if behind != 0 {{
      background {{ churn(u, seen, n, rounds) over (n) local (128) }}
    }} else {{
      churn(u, seen, n, rounds) over (n) local (128)
    }}
    stir(u, v, n) over (n)
    swap u, v
  }}
  store u  store seen
}}
"""
GUARDED = """source "job.cl"
let n = 4096
param int wind
buffer uint u[n], v[n]
buffer float speed[n]
kernel upwind per item (i) { reads from[i-2..i], speed[i]  overwrites to[i] }
run { u[i in *] = 7 * i  speed = wind  upwind(u, speed, v, n) over (n)  store v }
"""


def expected(steps=12, rounds=40):
    u, seen = 7 * np.arange(N, dtype=np.uint32), np.zeros(N, np.uint32)
    for _ in range(steps):
        x = u.copy()
        for done in range(rounds):
            part = x[: N // 4] if done else x
            part[:] = part * np.uint32(1664525) + (part >> 13)
        seen += x
        padded = np.pad(u, 1, "edge")
        u = padded[:-2] * np.uint32(3) + padded[2:] + np.uint32(1)
    return {"u": u, "seen": seen}


def run_job(way, *options, env=None):
    report = way.run(build_text(SPEC, KERNELS), *options, env=env).report
    assert_output_has(expected())
    return report


def dcl_by(way, *arguments):
    Path("job.dcl").write_text(SPEC)
    Path("job.cl").write_text(KERNELS)
    Path("wind.dcl").write_text(GUARDED)
    return execute([DCL, *arguments], env=way.environment(), timeout=2 * TIMEOUT)


@no_cpu_will_do
def test_cuda_is_the_default_back_end_and_peers_the_default_route():
    unset = dict.fromkeys(["DCL_BACKEND", "DCL_ROUTE"])
    command = [DCL, "run", "job.dcl", "-n", 2, "--report", "report.json"]
    Path("job.dcl").write_text(SPEC)
    Path("job.cl").write_text(KERNELS)

    execute(command, env=unset, timeout=2 * TIMEOUT).succeeded()

    report = json.loads(Path("report.json").read_text())
    assert (report["backend"], report["routes"]) == ("cuda", ["peer"])
    assert_output_has(expected())


@no_cpu_will_do
@ways(WORKERS, Way(2, "peer", workers=2))
def test_a_rank_drives_its_gpu_as_several_workers(way):
    report = run_job(way)

    assert [len(rank["devices"]) for rank in report["per_rank"]] == [way.workers] * way.ranks


@ways(SINGLE, PEERS)
def test_a_job_stops_at_its_time_limit_and_goes_on_from_the_checkpoint(way):
    saving = ["--checkpoint", "saved"]
    stopped = way.attempt(build_text(SPEC, KERNELS), *saving, "--time-limit", 0)
    assert stopped.code == 75, stopped.stderr

    assert run_job(way, *saving)["resumed"]


@ways(SINGLE, PEERS)
def test_background_blocks(way):
    assert run_job(way, "--set", "behind=1")["background"]["blocks"] == 12


@ways(WORKERS, PEERS)
def test_balancing_moves_cuts(way):
    several = way if DEVICES == "gpu" else PEERS
    assert run_job(several, env={"DCL_BALANCE": "always"})["balance"]["moves"] > 0


def test_a_guard_passes_what_its_clause_names():
    report = PEERS.run(build_text(GUARDED, KERNELS), "--set", "wind=2").report

    assert_output_has({"v": (7 * np.maximum(np.arange(4096) - 2, 0) + 1).astype(np.uint32)})
    assert "reads guarded" in [pointer["clauses"] for pointer in report["pointers"]]


def test_a_guard_stops_a_read_that_no_clause_names():
    outcome = PEERS.attempt(build_text(GUARDED, KERNELS), "--set", "wind=900")

    outcome.failed(1, "'upwind' reads", "no clause names it")
    assert not Path("job.h5").exists()


@pytest.mark.parametrize(("wind", "code"), [(2, 0), (3, 1)])
def test_verify_finds_a_fault_only_where_there_is_one(wind, code):
    outcome = dcl_by(SINGLE, "verify", "wind.dcl", "--set", f"wind={wind}", "--devices", DEVICES)

    assert outcome.code == code, outcome.stderr
    assert ("in launch 1 of 'upwind'" in outcome.stderr) == bool(code), outcome.stderr


def test_tuning_keeps_winners_that_leave_the_bits_alone():
    history = ["--history", "history.sqlite"]
    dcl_by(SINGLE, "tune", "job.dcl", *history, "--tune-for", 2, "--devices", DEVICES).succeeded()

    with closing(sqlite3.connect("history.sqlite")) as file:
        assert file.execute("SELECT count(*) FROM winners").fetchone()[0] > 0
    run_job(SINGLE, *history)


@ways(SINGLE, PEERS)
def test_a_trace_holds_every_work_item(way):
    run_job(way, "--trace", "trace.json", "--fixed-plan")

    events = json.loads(Path("trace.json").read_text())["traceEvents"]
    for kernel in ("stir", "churn"):
        slices = [event for event in events if event["name"] == kernel]
        assert sum(event["args"]["items"] for event in slices) == 12 * N
        assert all(event["dur"] > 0 for event in slices)


def test_counters_map_a_launch():
    report = run_job(SINGLE, "--counters")

    assert "churn" in [found["kernel"] for found in report["maps"]]
    assert all(
        len(found["seconds"]) == found["rows"] * found["columns"] for found in report["maps"]
    )


@no_cpu_will_do
@pytest.mark.alone
def test_energy_is_measured():
    """The sensor needs a run of two seconds."""
    options = ["--set", "steps=2000000000", "--checkpoint", "saved", "--time-limit", 5]
    outcome = SINGLE.attempt(build_text(SPEC, KERNELS), *options)

    assert outcome.code == 75, outcome.stderr
    report = SINGLE.checked(outcome).report
    assert report["energy"]["why_null"] is None, report["seconds"]
    assert 10 < report["watts"] < 2000


def test_calibration_gives_a_machine_file_that_a_forecast_can_use():
    measuring = ["-o", "machine.json", "-n", 2, "--devices", DEVICES, "--probes", 0]
    dcl_by(PEERS, "calibrate", *measuring).succeeded()

    costs = ["--item-time", "stir=1e-11", "--item-time", "churn=1e-10"]
    forecast = dcl_by(
        PEERS, "plan", "job.dcl", "-n", 2, "--machine", "machine.json", *costs, "--json"
    )

    assert json.loads(Path("machine.json").read_text())["network"]["on_node"]["latency_seconds"] > 0
    assert json.loads(forecast.succeeded().stdout)["seconds"] > 12 * N * 1.1e-10 / 2


@ways(SINGLE, Way(3, "peer"))
@pytest.mark.parametrize("name", ["heat", "cg", "histogram"])
def test_a_host_program_keeps_its_bits_under_exec(once, name, way):
    example = catalogue.load(name)
    case = example.TEST_CASES["uneven"]
    program = [BUILD / "examples" / f"{name}_plain", *set_options(case), "--output", "job.h5"]
    assert program[0].exists(), "an installed dcl has no plain programs: copy them from a build"

    def run_directly():
        catalogue.write_input(example, case, "in.h5")
        execute([*program, "--input", "in.h5", "--devices", DEVICES], timeout=TIMEOUT).succeeded()

    direct = once(f"plain-{name}", run_directly)
    own = ["-n", way.ranks, "--devices", DEVICES, "--report", "report.json"]

    outcome = dcl_by(way, "exec", *own, "--", *program, "--input", direct / "in.h5").succeeded()

    way.checked(replace(outcome, report=json.loads(Path("report.json").read_text())))
    assert_output_has(read_datasets(direct / "job.h5"))
