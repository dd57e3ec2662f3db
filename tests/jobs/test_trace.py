"""What `--trace` writes, and the report's account of kernels and messages."""

import json
from collections import Counter, defaultdict
from pathlib import Path

import numpy as np
import pytest

from harness import ROOT, build, build_text, execute, mpirun, run, write_datasets
from modes import COPIED, CPU, OVERLAPPED

HEAT = ROOT / "examples" / "heat" / "heat.dcl"
N = 256
STEPS = 20
OPTIONS = ["--input", "in.h5", "--set", f"steps={STEPS}", "--fixed-plan", *CPU]
TRACED = [*OPTIONS, "--trace", "trace.json"]

pytestmark = pytest.mark.xdist_group("trace")


@pytest.fixture(autouse=True)
def _plate(_in_an_empty_folder):
    write_datasets("in.h5", u=np.ones((N, N), np.float32))


def read_lanes():
    """The trace, and its slices by rank and lane, each with `begin` and `end` in nanoseconds."""
    trace = json.loads(Path("trace.json").read_text())
    events = trace["traceEvents"]
    names = {e["tid"]: e["args"]["name"] for e in events if e["name"] == "thread_name"}
    lanes = defaultdict(list)
    for event in (e for e in events if e["ph"] == "X"):
        begin = round(1000 * event["ts"])
        timed = event | {"begin": begin, "end": begin + round(1000 * event["dur"])}
        lanes[event["pid"] - 1, names[event["tid"]]].append(timed)
    for slices in lanes.values():
        ends = []
        for next_slice in slices:
            ends = [end for end in ends if end > next_slice["begin"]]
            assert 0 <= next_slice["begin"] <= next_slice["end"] <= min(ends, default=1e18)
            ends.append(next_slice["end"])
    return trace, lanes


def assert_messages_arrive_after_they_leave(lanes, slack=0):
    sent = [s for s in lanes[0, "network"] if s["name"] == "send"]
    got = [s for s in lanes[1, "network"] if s["name"] == "receive" and s["args"]["peer"] == 0]
    assert len(sent) == len(got) == STEPS - 1
    assert all(a["begin"] <= b["end"] + slack for a, b in zip(sent, got, strict=True))


@pytest.mark.parametrize("mode", [OVERLAPPED, COPIED | OVERLAPPED])
def test_the_trace_and_the_report_hold_every_kernel_and_message(mode):
    report = run(build(HEAT), 3, *TRACED, env=mode).succeeded().report
    trace, lanes = read_lanes()

    assert trace["otherData"]["format"] == 1
    assert trace["otherData"]["limit_reached_us"] is None
    [kernel] = report["kernels"]
    assert (kernel["name"], kernel["items"]) == ("diffuse", STEPS * N * N)
    assert kernel["seconds"] == pytest.approx(sum(r["busy_seconds"] for r in report["per_rank"]))
    launches = [s for rank in range(3) for s in lanes[rank, "device 0"]]
    assert Counter(s["name"] for s in launches) == {"diffuse": kernel["launches"]}
    assert sum(s["args"]["items"] for s in launches) == STEPS * N * N

    halos = (STEPS - 1) * N * 4
    for rank, peers in enumerate([[1], [0, 2], [1]]):
        own = report["per_rank"][rank]
        assert own["sent_to"] == [{"rank": peer, "bytes": halos} for peer in peers]
        assert own["messages_sent"] == (STEPS - 1) * len(peers)
        moved = Counter()
        for message in lanes[rank, "network"]:
            moved[message["name"], message["args"]["peer"]] += message["args"]["bytes"]
        assert moved == {(way, peer): halos for way in ("send", "receive") for peer in peers}
        waits = [s["dur"] for s in lanes[rank, "host"] if s["name"].startswith("wait")]
        assert own["wait_seconds"] == pytest.approx(1e-6 * sum(waits), rel=0.01)
        if mode != OVERLAPPED:
            copies = [s["args"]["bytes"] for s in lanes[rank, "copies 0"]]
            assert copies.count(N * 4) == 2 * own["messages_sent"]
    assert_messages_arrive_after_they_leave(lanes)


def test_a_rank_whose_clock_is_a_day_ahead_is_drawn_in_step():
    ahead = ["unshare", "--time", "--fork", "--monotonic", "86400"]
    if execute([*ahead, "true"]).code != 0:
        pytest.skip("moving a clock needs root")
    job = [build(HEAT), *TRACED]
    mpirun(1, *job, ":", "-n", 1, *ahead, *job).succeeded()
    _, lanes = read_lanes()

    assert max(s["end"] for slices in lanes.values() for s in slices) < 180e9
    assert_messages_arrive_after_they_leave(lanes, slack=50e6)


def test_a_trace_stops_at_its_limit_and_says_so():
    done = run(build(HEAT), 2, *TRACED, "--trace-limit", 30).succeeded()
    trace, lanes = read_lanes()

    assert sum(map(len, lanes.values())) == 30
    assert trace["otherData"]["limit_reached_us"] >= 0
    assert [e["pid"] for e in trace["traceEvents"] if e["ph"] == "i"] == [1, 2]
    assert "--trace-limit of 30 events" in done.stderr
    assert done.report["kernels"][0]["items"] == STEPS * N * N


@pytest.mark.parametrize("taken", ["in.h5", "heat.h5", "report.json", HEAT])
def test_a_trace_replaces_no_other_file_of_the_job(taken):
    options = [*OPTIONS, "--report", "report.json", "--trace", taken, "--check"]
    execute([build(HEAT), *options]).failed(2, "which the job also uses")


def test_kernels_of_dcl_are_told_from_a_users_of_the_same_name():
    spec = """source "job.cl"
        buffer int a[64], b[64]
        kernel copy per item (i) { overwrites to[i] }
        run { copy(a) over (64)  b[0..<32] = a[0..<64 by 2]  print "{b[31]}" }"""
    kernels = "kernel void copy(global int* to) { to[get_global_id(0)] = get_global_id(0); }"
    done = run(build_text(spec, kernels), 1, *CPU).succeeded()

    assert done.stdout == "62\n"
    assert [kernel["name"] for kernel in done.report["kernels"]] == ["copy", "dcl_copy"]
    assert done.report["trace"] is None


def test_a_job_that_stops_at_a_checkpoint_writes_its_trace():
    stopping = ["--set", "steps=1000000000", "--checkpoint", "saved", "--time-limit", 0]
    done = run(build(HEAT), 2, *TRACED, *stopping)
    trace, lanes = read_lanes()

    assert (done.code, done.report["finished"]) == (75, False)
    assert trace["otherData"]["seconds"] == done.report["seconds"]
    assert (
        sum(len(lanes[rank, "device 0"]) for rank in (0, 1))
        == done.report["kernels"][0]["launches"]
    )
