"""`dcl plan` and `dcl calibrate`. Expected figures are worked out by hand, and nothing is timed."""

import copy
import functools
import json
import shutil
import subprocess
from pathlib import Path
from xml.etree import ElementTree

import pytest

from bench.forecast.predicting import rank_correlation
from harness import DCL, ROOT, build, build_text, dcl, execute, mpirun, run, set_options

pytestmark = pytest.mark.xdist_group("forecasts")

HEAT = ROOT / "examples/heat/heat.dcl"
# Neither MPI nor a driver could start with these.
NOTHING_TO_START = {"OCL_ICD_VENDORS": "/nowhere", "OMPI_MCA_pml": "none"}

MACHINE = {
    "format": 1,
    "note": "",
    "ranks_per_node": 1,
    "planning_seconds": 0,
    "device": {
        "name": "a core",
        "kind": "cpu",
        "per_node": 1,
        "compute_units": 1,
        "units_per_rank": None,
        "memory_bytes": 1 << 30,
        "largest_buffer_bytes": 1 << 30,
        "operations_per_second": None,
        "unit_operations_per_second": None,
        "bytes_per_second": None,
        "launch_seconds": 1e-5,
        "copy_latency_seconds": None,
        "copy_bytes_per_second": None,
    },
    "network": {
        "on_node": None,
        "between_nodes": {
            "latency_seconds": 1e-4,
            "message_seconds": 0,
            "bytes_per_second": 1e9,
            "handshake_above_bytes": None,
        },
    },
    "files": None,
    "power": {
        "gpu": None,
        "cpu": {
            "device": "a core",
            "note": "",
            "idle_watts": 10,
            "busy_watts": 30,
            "cap_watts": None,
            "copied_byte_joules": 0,
            "cache_bytes": 0,
            "terms": None,
        },
    },
}

SMOOTHING = """source "job.cl"
param int form = 0
param int n = 4096
param int steps = 20
buffer float a[n], b[n], c[64 * steps + n]
kernel smooth per item (i) {
  reads      from[i-1..i+1]
  overwrites to[i]
}
kernel slide per item (i) {
  reads      from[i]
  writes     to[i + shift]
}
def step() {
  smooth(a, b, n) over (n) local (64)
  swap a, b
}
run {
  a = 1
  if form == 0 {
    var int done = 0
    while done < steps && sum(a) > 0.5 { step(); done += 1 }
  } else if form == 1 {
    for t in 0..<steps { slide(a, c, 64 * t) over (n) local (64) }
  } else if form == 2 {
    while 1 { step() }
  } else if form == 3 {
    step()
    require sum(a) == n, "heat was lost"
  } else if sum(a) == n {
    step()
    store c[0..<n by 2]
    store c[0..<n by 16] as "few"
  }
}
"""
KERNELS = """
kernel void smooth(global const float* from, global float* to, int n) {
  const int i = get_global_id(0);
  to[i] = (from[max(i - 1, 0)] + from[min(i + 1, n - 1)]) / 2;
}
kernel void slide(global const float* from, global float* to, int shift) {
  to[get_global_id(0) + shift] += from[get_global_id(0)];
}
"""


def saved(value, name="machine.json"):
    Path(name).write_text(json.dumps(value, indent=1))
    return name


def plan(program, ranks, *options, **parameters):
    command = [program, "--plan", ranks, "--fixed-plan", *options, *set_options(parameters)]
    return execute(command, env=NOTHING_TO_START)


def forecast(program, ranks, *options, **parameters):
    return json.loads(plan(program, ranks, "--json", *options, **parameters).succeeded().stdout)


def smoothing():
    return build_text(SMOOTHING, KERNELS)


@functools.cache
def real_report():
    return run(smoothing(), 2, "--fixed-plan", "--set", "steps=30").succeeded().report


def test_the_command_plans_a_million_steps_on_4096_ranks_with_no_device_and_no_input():
    ranks, n, steps = 4096, 1 << 17, 10**6
    options = ["--fixed-plan", "--json", "--patience", 100, *set_options({"n": n, "steps": steps})]
    spec = Path("rows.dcl")
    spec.write_text(HEAT.read_text().replace("dst[y, x]", "dst[y, x]\n  split y"))
    shutil.copy(HEAT.with_suffix(".cl"), ".")

    made = json.loads(dcl("plan", spec, "-n", ranks, *options, env=NOTHING_TO_START).stdout)

    # The first step's halos come from the file.
    assert made["bytes_sent"] == 2 * (ranks - 1) * 4 * n * (steps - 1)
    rows = [n // ranks + (1 if rank in (0, ranks - 1) else 2) for rank in range(ranks)]
    assert [rank["peak_device_bytes"] for rank in made["per_rank"]] == [8 * n * r for r in rows]
    assert made["per_launch"][0]["clauses"] == [
        {"place": "rows.dcl:11", "clause": "reads", "parameter": "src"}
        | {"bytes_sent": made["bytes_sent"]}
    ]
    assert (made["exact"], made["forecast"], made["launches"]) == (True, True, steps)
    unknown = ["seconds", "fits", "fewest_ranks", "most_ranks", "joules"]
    assert [made[key] for key in unknown] == [None] * len(unknown)
    assert made["per_rank"][0]["busy_seconds"] is None


def test_a_sample_stands_for_many_ranks_and_says_so():
    ranks = 1 << 16
    text = plan(smoothing(), ranks, "--passes", 3, "--patience", 1, n=64 * ranks).succeeded().stdout

    assert f"of the {ranks} ranks were planned" in text
    # Two of the steps send two floats over each boundary.
    assert "Sent between ranks           1024.0 KiB" in text


def test_patience_ends_a_loop_of_few_but_costly_passes():
    spec = """source "job.cl" buffer double mass[200000]
      run { mass[i in 0..<200000] = i  var double s = 0  for t in 0..<60000 { s += sum(mass) } }"""

    made = forecast(build_text(spec, KERNELS), 2, "--patience", 1)

    assert any("stand for the whole" in reason for reason in made["estimate_because"])


def test_the_time_is_that_of_the_kernels_the_launches_and_the_link():
    basis = ["--machine", saved(MACHINE), "--item-time", "diffuse=1e-8"]

    made = forecast(build(HEAT), 2, *basis, n=256, steps=101)

    kernels = 101 * 256 * 128 * 1e-8
    exchanges, meeting_to_store = 100 * (1e-4 + 1024 / 1e9), 2e-4
    assert made["seconds"] == pytest.approx(kernels + 101 * 1e-5 + exchanges + meeting_to_store)
    assert made["per_rank"][1]["busy_seconds"] == pytest.approx(kernels)
    ratio = made["compute_to_transfer"]
    assert ratio["seconds_per_byte"] == pytest.approx(2 * kernels / (200 * 1024))
    # A step takes 665 us on one rank, 194 us on 8, and 153 us on 16.
    assert (made["fewest_ranks"], made["most_ranks"]) == (1, 4)


@pytest.mark.parametrize(
    ("route", "latency"), [("auto", 3e-6), ("mpi", 3e-6 + 2e-5), ("staged", 5e-5 + 2 * 2e-5)]
)
def test_each_route_between_gpus_has_its_price(route, latency):
    def link(seconds):
        return MACHINE["network"]["between_nodes"] | {"latency_seconds": seconds}

    gpus = MACHINE["device"] | {"kind": "gpu", "per_node": 2, "copy_latency_seconds": 2e-5}
    network = {"on_node": link(5e-5), "between_nodes": None, "between_gpus": link(3e-6)}
    machine = MACHINE | {"ranks_per_node": 2, "device": gpus, "network": network}
    network["gpu_aware"] = True
    command = [build(HEAT), "--plan", 2, "--fixed-plan", "--json", "--machine", saved(machine)]
    command += ["--item-time", "diffuse=1e-8", *set_options({"n": 256, "steps": 101})]
    variables = NOTHING_TO_START | {"DCL_ROUTE": route, "DCL_OVERLAP": "never"}

    made = json.loads(execute(command, env=variables).succeeded().stdout)

    assert made["seconds_in"]["transfers"] == pytest.approx(100 * (latency + 1024 / 1e9))


def test_deep_halos_are_allowed_for_where_they_pay():
    basis = ["--plan", 4, "--machine", saved(MACHINE), "--json", "--set", "n=256"]

    def made(*options):
        return json.loads(execute([build(HEAT), *basis, *options]).succeeded().stdout)

    fixed = made("--item-time", "diffuse=1e-9", "--fixed-plan")
    adapting = made("--item-time", "diffuse=1e-9")

    assert (fixed["halo_depth"], adapting["exact"]) == (1, False)
    assert adapting["halo_depth"] > 4
    assert adapting["seconds"] < fixed["seconds"] * 0.6
    assert made("--item-time", "diffuse=1e-5")["halo_depth"] == 1


def test_the_fewest_ranks_that_fit_are_found():
    small = copy.deepcopy(MACHINE)
    # Two buffers of 96 rows and their halos.
    small["device"]["memory_bytes"] = 2 * 98 * 1024 * 4

    made = forecast(build(HEAT), 10, "--machine", saved(small), n=1024, steps=3)

    assert (made["fits"], made["fewest_ranks"], made["seconds"]) == (False, 11, None)


def test_ranks_beyond_one_node_share_it_where_no_link_is_known():
    alone = copy.deepcopy(MACHINE)
    alone["network"] = {"on_node": MACHINE["network"]["between_nodes"], "between_nodes": None}
    basis = ["--machine", saved(alone), "--item-time", "diffuse=1e-8"]

    made = forecast(build(HEAT), 4, *basis, n=256, steps=1)

    assert made["seconds_in"]["kernels"] == pytest.approx(256 * 256 * 1e-8)
    assert any("share one node" in note for note in made["notes"])


@pytest.mark.parametrize("parameters", [{"form": 1, "steps": 700, "n": 512}, {"form": 4}])
def test_spans_that_keep_growing_and_spare_buffers_are_sized_as_in_a_run(parameters):
    report = run(smoothing(), 3, "--fixed-plan", *set_options(parameters)).succeeded().report

    made = forecast(smoothing(), 3, "--patience", 100, **parameters)

    assert made["exact"]
    for key in ("peak_device_bytes", "bytes_sent"):
        assert [r[key] for r in made["per_rank"]] == [r[key] for r in report["per_rank"]]


def test_a_loop_on_data_takes_its_length_from_the_user_or_a_report():
    costs = ["--costs", saved(real_report(), "report.json")]

    unknown = forecast(smoothing(), 2, steps=30)
    given = forecast(smoothing(), 2, "--passes", 1000, steps=30)
    measured = forecast(smoothing(), 2, *costs, steps=30)

    assert any("--passes" in reason for reason in unknown["estimate_because"])
    assert (given["launches"], given["bytes_sent"], given["exact"]) == (1000, 999 * 8, False)
    assert (measured["launches"], measured["bytes_sent"]) == (30, real_report()["bytes_sent"])


@pytest.mark.parametrize(
    ("parameters", "reason"),
    [
        ({"form": 1, "steps": 10**5}, "do not repeat"),
        ({"form": 2}, "had not ended"),
        ({"form": 3}, "heat was lost"),
    ],
)
def test_a_job_that_cannot_be_followed_gives_an_estimate(parameters, reason):
    made = forecast(smoothing(), 4, "--patience", 0.01, **parameters)

    assert reason in " ".join(made["estimate_because"])


def test_a_short_run_on_zeros_outlasts_a_check_of_its_results():
    spec = SMOOTHING.replace("a = 1", "load a")
    command = [build_text(spec, KERNELS), "--plan", 1, "--measure", "--json", "--set", "form=3"]

    (kernel,) = json.loads(execute(command).succeeded().stdout)["kernels"]

    assert kernel["seconds"] > 0


def test_writes_that_are_inspected_are_planned_on_every_rank():
    spec = """source "job.cl"
    param int n = 4096
    buffer int order[n]
    buffer float a[n], b[n]
    kernel permute per item (i) { reads from[i]; overwrites to[order[i]] }
    run {
      order[i in 0..<n] = n - 1 - i
      for t in 0..<2 { permute(a, b, order) over (n) local (64); swap a, b }
    }"""
    kernels = """
    kernel void permute(global const float* from, global float* to, global const int* order) {
      to[order[get_global_id(0)]] = from[get_global_id(0)];
    }"""
    program = build_text(spec, kernels)

    made = forecast(program, 32, "--patience", 1e-9)

    assert all(rank["planned"] for rank in made["per_rank"])
    assert "'order'" in made["estimate_because"][0]
    report = run(program, 3, "--fixed-plan").succeeded().report
    assert forecast(program, 3)["bytes_sent"] == report["bytes_sent"]
    plan(program, 5000).failed(2, "4096 ranks at most")


def test_calibrating_and_a_short_run_give_a_time_and_write_nothing_else():
    dcl("calibrate", "-o", "this one.json", "-n", 2, "--devices", "cpu").succeeded()
    machine = json.loads(Path("this one.json").read_text())
    options = ["--machine", "this one.json", "--measure", "--measure-for", 0.1, "--json"]
    command = [build(HEAT), "--plan", 2, *options, "--set", "steps=1000000"]

    made = json.loads(execute(command).succeeded().stdout)

    assert machine["network"]["on_node"]["latency_seconds"] > 0
    assert machine["network"]["between_nodes"] is machine["power"]["cpu"] is None
    assert made["seconds"] > made["per_rank"][0]["busy_seconds"] > 0
    assert [path.name for path in Path().iterdir()] == ["this one.json"]


def test_calibrating_under_a_launcher_leaves_out_the_links_that_it_lacks():
    mpirun(1, DCL, "calibrate", "-o", "machine.json", "--probes", 0).succeeded()
    basis = ["--machine", "machine.json", "--item-time", "diffuse=1e-9"]

    assert forecast(build(HEAT), 1, *basis)["seconds"] > 0
    assert forecast(build(HEAT), 2, *basis)["seconds"] is None
    dcl("calibrate", "-o", "no/folder.json").failed(2, "no/folder.json")


def faulty_forms(tree, path=""):
    """Each field's name, with a copy of the tree in which it is missing, misspelt or negative."""
    is_list = isinstance(tree, list)
    for key, value in list(enumerate(tree[:1]) if is_list else tree.items()):
        name = f"{path}[{key}]" if is_list else f"{path}.{key}".lstrip(".")
        changes = list(faulty_forms(value, name)) if isinstance(value, dict | list) else []
        if type(value) in (int, float):
            changes.append((name, -1))
        for field, changed in changes:
            yield field, [changed, *tree[1:]] if is_list else tree | {key: changed}
        if not is_list:
            others = {other: kept for other, kept in tree.items() if other != key}
            yield name, others | {f"{key}x": value}
            if name not in ("halo_depth", "tiled_launches", "power"):
                yield name, others


@pytest.mark.parametrize("option", ["--machine", "--costs"])
def test_a_missing_negative_or_misspelt_field_is_refused_by_name(option):
    given = MACHINE if option == "--machine" else real_report()
    unread = ("variants", "dispatch", "watts", "energy", "groups", "balance", "background")
    unread += ("uncut", "pointers", "memory_excess", "backend", "routes", "launches_in_graphs")
    only_drawn = ("bound", "phases", "maps", "throughput")
    needed = json.loads(
        json.dumps(given),
        object_hook=lambda keys: {k: v for k, v in keys.items() if k not in unread + only_drawn},
    )
    forms = list(faulty_forms(needed))
    assert len(forms) > 60
    for field, form in forms:
        plan(smoothing(), 2, option, saved(form)).failed(2, f"'{field}'", "machine.json")


@pytest.mark.parametrize(
    ("text", "phrase"),
    [
        (json.dumps(MACHINE | {"ranks_per_nod": 2}), "Did you mean 'ranks_per_node'?"),
        (json.dumps(MACHINE | {"format": 2}), "reads format 1"),
        (json.dumps(MACHINE | {"ranks_per_node": 0}), "1 or more"),
        (json.dumps(MACHINE | {"ranks_per_node": "8"}), "must be a number"),
        ('{"format": 1, "format": 1}', "'format' twice"),
        ('{"format": 1,\n}', "line 2"),
        ("[" * 10**5, "nested"),
        (json.dumps(dict.fromkeys(range(1001), 0)), "more than 1000 fields"),
        (" " * 2**21, "limit"),
    ],
    ids=lambda value: value[-12:],
)
def test_a_malformed_machine_file_is_refused(text, phrase):
    Path("machine.json").write_text(text)

    plan(smoothing(), 2, "--machine", "machine.json").failed(2, phrase)


def test_bad_options_are_refused():
    Path("forecast.json").write_text(plan(smoothing(), 2, "--json").stdout)

    plan(smoothing(), 0).failed(2, "--plan")
    plan(smoothing(), 2, "--machine", "absent.json").failed(2, "absent.json", "cannot be read")
    plan(smoothing(), 2, "--costs", "forecast.json").failed(2, "is a forecast")
    plan(smoothing(), 2, "--item-time", "smoth=1").failed(2, "'smooth'")
    plan(smoothing(), 2, "--item-time", "smooth=-1").failed(2, "smooth=-1")
    plan(smoothing(), 2, "--machine", saved(MACHINE), "--graph", "machine.json").failed(2)
    assert json.loads(Path("machine.json").read_text()) == MACHINE


def test_a_machine_file_may_have_a_byte_order_mark_and_carriage_returns():
    clean = Path(saved(MACHINE)).read_text()
    Path("from windows.json").write_bytes(("\ufeff" + clean.replace("\n", "\r\n")).encode())

    def made(path):
        return forecast(build(HEAT), 3, "--machine", path, "--item-time", "diffuse=1e-8", steps=9)

    assert made("from windows.json") == made("machine.json")


def test_the_graph_shows_the_launches_and_keeps_names_as_text():
    spec = Path('a "b" \\N &amp; <i>].dcl')
    shutil.copy(HEAT, spec)
    shutil.copy(HEAT.with_suffix(".cl"), ".")

    dcl("plan", spec, "-n", 2, "--fixed-plan", "--graph", "launches.dot").succeeded()

    drawn = ElementTree.fromstring(subprocess.check_output(["dot", "-Tsvg", "launches.dot"]))
    texts = [element.text for element in drawn.findall(".//{*}text")]
    assert {f"{spec} on 2 ranks", "load u", "diffuse", "store u"} <= set(texts)
    assert "line 11: reads src sends 8.0 KiB each time" in texts
    arrows = {group[0].text for group in drawn.findall(".//{*}g[@class='edge']")}
    assert arrows == {"s0->s1", "s1->s1", "s1->s2"}


def test_the_kept_machine_file_gives_its_forecast():
    basis = ["--machine", ROOT / "bench/forecast/h100_cluster.json", "--item-time", "diffuse=4e-12"]

    made = forecast(build(HEAT), 32, *basis, n=1 << 17, steps=100)

    assert (made["nodes"], made["fewest_ranks"]) == (4, 2)
    assert made["seconds_in"]["kernels"] == pytest.approx(100 * 2**34 * 4e-12 / 32)


def test_the_rank_correlation_of_the_benchmark_shares_places_among_ties():
    assert rank_correlation([1, 5, 30], [9, 8, -2]) == pytest.approx(-1)
    assert rank_correlation([1, 2, 2], [1, 2, 3]) == pytest.approx(3**0.5 / 2)
