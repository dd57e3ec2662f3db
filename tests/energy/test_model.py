"""Power models: fitting them, and forecasts and tuning that use them."""

import json
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from bench.energy import report
from harness import BUILD, ROOT, build, build_text, dcl, execute, mpirun, run, set_options
from tests.energy.sensors import one_package, sysfs

pytestmark = pytest.mark.xdist_group("model")

STUDY = BUILD / "bench/power_study"
CLUSTER = json.loads((ROOT / "bench/forecast/h100_cluster.json").read_text())
H100 = CLUSTER["power"]["gpu"]

KERNELS = """
kernel void grow(global const float* from, global float* to, int passes) {
  float x = from[get_global_id(0)];
  for (int pass = 0; pass < passes; ++pass) x = x * x - 1;
  to[get_global_id(0)] = x;
}
kernel void count(global uint* total) { atomic_inc(total); }"""
SPEC = """source "job.cl"  let n = 1 << 16  buffer float a[n], b[n]  buffer uint total[1]
    run {
      for step in 0..<20 { grow(a, b, 30) over (n) local (64)  swap a, b }
      count(total) over (n) local (64)
      require total[0] == n, "counting changed the job's data"
    }"""
GIVEN_TIMES = ["--item-time", "grow=1e-6", "--item-time", "count=1e-6"]


def machine_with(model, device=None, host=None, **changes):
    machine = CLUSTER | {"power": {"gpu": H100 | model, "cpu": host}} | changes
    machine["device"] = machine["device"] | (device or {})
    Path("machine.json").write_text(json.dumps(machine))
    return ["--machine", "machine.json"]


def forecast(ranks, *options, program=None):
    command = [program or build_text(SPEC, KERNELS), "--plan", ranks, "--fixed-plan", *options]
    return json.loads(execute([*command, "--json"]).succeeded().stdout)


def test_a_forecast_charges_for_busy_devices_idle_ones_hosts_and_copies():
    model = {"idle_watts": 100, "busy_watts": 400, "copied_byte_joules": 1e-3, "terms": None}
    host = H100 | model | {"idle_watts": 70}
    options = [
        *machine_with(model, {"launch_seconds": 0.1, "compute_units": 2}, host),
        *GIVEN_TIMES,
    ]
    made = forecast(16, *options)

    busy = 21 * 65536 * 1e-6
    idle = (16 * made["seconds"] - busy) * 100 + 2 * made["seconds"] * 70
    parts = {"kernels": 400 * busy, "idle": idle, "copies": 2 * made["bytes_sent"] * 1e-3}
    assert made["bytes_sent"] > 0
    assert made["energy"] == {
        "basis": "modelled",
        "why_null": None,
        "joules_in": pytest.approx(parts),
    }
    assert made["joules"] == pytest.approx(sum(parts.values()))
    assert made["watts"] == pytest.approx(made["joules"] / made["seconds"])
    assert [(k["watts"], k["counted"]) for k in made["kernels"]] == [(400, False)] * 2
    assert forecast(64, *options)["kernels"][0]["watts"] == 100 + 300 / 4
    # Each further GPU only waits longer for its launches.
    assert made["least_energy_ranks"] == 1

    text = execute([build_text(SPEC, KERNELS), "--plan", 16, *options]).succeeded().stdout
    assert "Modelled energy" in text
    assert "'busy_watts' stands for 'count', 'grow'" in text


def test_ranks_that_divide_a_cpu_use_least_when_they_fill_it():
    cores = {
        "kind": "cpu",
        "per_node": 1,
        "compute_units": 8,
        "units_per_rank": 1,
        "launch_seconds": 0,
    }
    cpu = H100 | {"idle_watts": 100, "busy_watts": 180, "terms": None}
    network = CLUSTER["network"] | {"between_nodes": None}
    made = forecast(2, *machine_with({}, cores, cpu, network=network), *GIVEN_TIMES)
    assert made["kernels"][0]["watts"] == pytest.approx(100 + 2 * 10)
    assert made["least_energy_ranks"] == 8


def test_a_short_run_counts_the_work_that_the_terms_price_and_leaves_the_data_alone():
    free = {"joules": 0, "charged_per_second": None, "most_per_second": 1e30}
    terms = dict.fromkeys(H100["terms"], free) | {
        "loaded_byte": free | {"joules": 1e-9},
        "global_atomic": free | {"joules": 1e-6, "most_per_second": 1},
    }
    model = {"idle_watts": 0, "cap_watts": None, "terms": terms}
    made = forecast(4, *machine_with(model), "--measure", "--measure-for", 100, "--devices", "cpu")
    count, grow = made["kernels"]
    assert grow["joules"] == pytest.approx(20 * 65536 * 4 * 1e-9)
    assert count["joules"] == pytest.approx(65536 * 1e-6)
    assert (grow["counted"], grow["beyond_range"]) == (True, [])
    assert count["beyond_range"] == ["global_atomic"]
    assert "'count' is far outside the power model's range, in global_atomic" in made["notes"]

    capped = forecast(
        4, *machine_with(model | {"cap_watts": 1e-3}), "--measure", "--devices", "cpu"
    )
    assert [(k["watts"], k["at_power_cap"]) for k in capped["kernels"]] == [
        (pytest.approx(1e-3), True)
    ] * 2


@pytest.mark.parametrize("passes", [(400, 1, 1), (1, 1, 400)])
def test_launches_of_one_kernel_that_differ_in_their_work_all_count(passes):
    spec = """source "job.cl"  param int p  param int q  param int r  buffer float a[64], b[64]
        def pass(times) { grow(a, b, times) over (64) local (64) }
        run { for step in 0..<9 { pass(p)  pass(q)  pass(r) } }"""
    free = {"joules": 0, "charged_per_second": None, "most_per_second": 1e30}
    terms = dict.fromkeys(H100["terms"], free) | {"instruction": free | {"joules": 1}}
    options = [*machine_with({"idle_watts": 0, "cap_watts": None, "terms": terms}), "--measure"]
    options += set_options(dict(zip("pqr", passes, strict=True)))
    made = forecast(1, *options, "--devices", "cpu", program=build_text(spec, KERNELS))
    # A pass is one product and a sixth of three steps, and a launch has some ten instructions more.
    assert made["joules"] == pytest.approx(9 * 64 * (402 * 1.5 + 3 * 10), rel=0.1)


@pytest.mark.slow
def test_cuda_kernels_are_counted_unless_their_warp_operations_are_emulated():
    for name, sizes, is_counted in (("wave", "n=64", True), ("moments", "n=8", False)):
        program = build(ROOT / f"examples/{name}/{name}.dcl")
        options = ["--set", sizes, "--measure", "--measure-for", 0.05, "--devices", "cpu"]
        made = forecast(1, *machine_with({}), *options, program=program)
        [kernel] = [each for each in made["kernels"] if not each["name"].startswith("dcl_")]
        assert kernel["counted"] == is_counted
        assert any("warp operations" in note for note in made["notes"]) != is_counted


def test_a_machine_file_from_before_power_models_gives_times_and_no_energy():
    machine = {key: value for key, value in CLUSTER.items() if key != "power"}
    machine["device"] = machine["device"] | {"idle_watts": 75, "busy_watts": None}
    Path("old.json").write_text(json.dumps(machine))
    made = forecast(2, "--machine", "old.json", *GIVEN_TIMES)
    assert made["seconds"] > 0
    assert made["joules"] is made["least_energy_ranks"] is None
    assert "no power model" in made["energy"]["why_null"]


@pytest.mark.parametrize(
    ("change", "phrase"),
    [
        ({"busy_watts": 1}, "'power.gpu.busy_watts' is less than 'idle_watts'"),
        ({"cap_watts": 1}, "'power.gpu.cap_watts' is less than 'idle_watts'"),
        ({"terms": {}}, "'power.gpu.terms.kernel_second' is missing"),
        ({"terms": H100["terms"] | {"cache_line": {"joules": -1}}}, "cannot be negative"),
    ],
)
def test_a_model_that_makes_no_sense_is_refused(change, phrase):
    execute([build_text(SPEC, KERNELS), "--plan", 1, *machine_with(change)]).failed(2, phrase)


@pytest.mark.slow
def test_calibrating_probes_the_device_and_fits_each_device_that_it_has_samples_of():
    options = ["--devices", "cpu", "--probes", 1, "--samples", "own.json"]
    with sysfs(one_package(50)) as env:
        given = ["--with", report.DATA / "kept.json"]
        dcl("calibrate", "-o", "machine.json", "-n", 1, *options, *given, env=env).succeeded()
    power = json.loads(Path("machine.json").read_text())["power"]
    assert power["cpu"]["idle_watts"] == pytest.approx(50, rel=0.15)
    assert power["cpu"]["terms"] is None
    # The example's model is the one that was fitted to these samples before they were rounded.
    assert power["gpu"]["cache_bytes"] == pytest.approx(H100["cache_bytes"], rel=0.02)
    for name, term in H100["terms"].items():
        assert power["gpu"]["terms"][name] == pytest.approx(term, rel=0.05, abs=0)

    # A name has the checksum of its text, so the measurements are of the probes that dcl has now.
    [own] = json.loads(Path("own.json").read_text())["samples"]
    assert own["name"] == json.loads((report.DATA / "kept.json").read_text())["samples"][0]["name"]


@pytest.mark.slow
def test_calibrating_says_why_it_has_no_power_model_and_refuses_bad_samples():
    def calibrate(*options):
        return dcl("calibrate", "-o", "machine.json", "-n", 1, "--devices", "cpu", *options)

    assert "is not measured: the system shows no RAPL" in calibrate().succeeded().stderr
    with sysfs(one_package(50)) as env:
        shared = dcl("calibrate", "-o", "machine.json", "-n", 2, "--devices", "cpu", env=env)
    assert "need all its cores" in shared.succeeded().stderr
    kept = json.loads((report.DATA / "kept.json").read_text())
    Path("low.json").write_text(json.dumps(kept | {"cap_watts": 350, "idle_watts": None}))
    calibrate("--with", "low.json", "--with", report.DATA / "kept.json").succeeded()
    assert json.loads(Path("machine.json").read_text())["power"]["gpu"]["cap_watts"] == 700
    for change, phrase in (
        ({"format": 2}, "reads format 1"),
        ({"device": "another"}, "both NVIDIA H100 80GB HBM3 and another"),
        ({"samples": [kept["samples"][0] | {"runs": [1, 2]}]}, "'samples[0].runs' must have four"),
        ({"samples": [kept["samples"][0] | {"features": [1]}]}, "'samples[0].features' must have"),
    ):
        Path("bad.json").write_text(json.dumps(kept | change))
        calibrate("--with", report.DATA / "kept.json", "--with", "bad.json").failed(2, phrase)
    calibrate("--with", report.DATA / "examples.json").failed(2, "needs the samples")


def test_refitting_the_measurements_gives_the_errors_that_the_docs_state():
    page = (ROOT / "docs/performance.md").read_text()
    for row in [*report.kernel_rows(STUDY), *report.job_rows()]:
        assert row in page


def test_the_probes_that_are_kept_are_those_that_clustering_finds():
    kept = report.study(STUDY, "kept", "probes")
    assert kept["in_dcl"] == kept["by_clustering"]


@pytest.mark.slow
def test_winners_by_energy_serve_only_runs_that_aim_at_it():
    spec = """source "job.cl"  buffer float a[4096], b[4096]
        run { grow(a, b, 30) over (4096) local (64) }"""
    program = build_text(spec, KERNELS)
    options = ["--devices", "cpu", "--history", "h.db"]
    tune = [program, *options, "--aim", "energy", "--tune-for", 1]
    assert "tuned for time, and not for energy" in mpirun(1, *tune).succeeded().stdout
    with closing(sqlite3.connect("h.db")) as database, database:
        assert database.execute("DELETE FROM winners RETURNING setting").fetchall() == [(0,)]
    with sysfs(one_package(50)) as env:
        assert "J measured" in mpirun(1, *tune, env=env).succeeded().stdout
    with closing(sqlite3.connect("h.db")) as database, database:
        assert database.execute("SELECT setting FROM winners").fetchall() == [(2,)]
        database.execute("UPDATE winners SET width = 2, unroll = 0")

    [frugal] = run(program, 1, *options, "--aim", "energy").succeeded().report["variants"]
    assert (frugal["width"], frugal["why"]) == (2, "dcl tune found it to use least energy")
    assert "dcl tune" not in run(program, 1, *options).succeeded().report["variants"][0]["why"]
