"""`dcl report`. Most reports here are made up, so that the right verdict is known."""

import json
import re
from html.parser import HTMLParser
from pathlib import Path

import numpy as np
import pytest

from harness import ROOT, build, dcl, mpirun, write_datasets
from modes import CPU

RANK = {
    "devices": ["a device"],
    "peak_device_bytes": 1 << 20,
    "busy_seconds": 9,
    "wait_seconds": 0.5,
    "io_seconds": 0,
    "bytes_sent": 4000,
    "messages_sent": 10000,
}


def made_up(ranks=4, each=None, **changes):
    """Ten seconds, in which each rank sends to the next."""
    own = RANK | (each or {})
    sent = own["bytes_sent"]
    return {
        "format": 1,
        "spec": "job.dcl",
        "ranks": ranks,
        "seconds": 10,
        "bytes_sent": sent * ranks,
        "launches": 1000,
        "launches_planned": 2,
        "resumed": False,
        "finished": True,
        "checkpoints": [],
        "joules": None,
        "trace": None,
        "kernels": [{"name": "advance", "launches": 1000, "items": 1e6, "seconds": 9 * ranks}],
        "per_rank": [
            own | {"sent_to": [{"rank": (r + 1) % ranks, "bytes": sent}]} for r in range(ranks)
        ],
    } | changes


def write_trace(slices, ranks=4, seconds=10, name="advance"):
    """Each slice is a rank's, from and to a time in seconds."""
    common = {"ph": "X", "cat": "device", "name": name, "tid": 1}
    events = [common | {"pid": r + 1, "ts": 1e6 * a, "dur": 1e6 * (b - a)} for r, a, b in slices]
    about = {"format": 1, "ranks": ranks, "seconds": seconds, "limit_reached_us": None}
    Path("trace.json").write_text(json.dumps({"otherData": about, "traceEvents": events}))


class Page(HTMLParser):
    def __init__(self):
        super().__init__()
        self.source = Path("page.html").read_text()
        self.text = ""
        self.tags = set()
        self.feed(self.source)

    def handle_starttag(self, tag, attrs):
        self.tags.add(tag)

    def handle_data(self, data):
        self.text += data


def draw(report, *options):
    Path("report.json").write_text(json.dumps(report))
    return dcl("report", "report.json", "-o", "page.html", *options)


def page_of(report, *options):
    draw(report, *options).succeeded()
    return Page()


@pytest.mark.xdist_group("trace")
def test_a_real_run_is_drawn_with_its_trace_after_both_have_moved():
    write_datasets("in.h5", u=np.ones((256, 256), np.float32))
    Path("old/traces").mkdir(parents=True)
    files = ["--input", "in.h5", "--report", "old/run.json", "--trace", "old/traces/run.json"]
    heat = build(ROOT / "examples/heat/heat.dcl")
    mpirun(2, heat, *files, "--set", "steps=101", "--fixed-plan", *CPU).succeeded()
    Path("old").rename("new folder")

    assert dcl("report", "new folder/run.json", "-o", "page.html").succeeded().stderr == ""
    for phrase in ("Close up", "messages under way", "diffuse", "rank 0 to rank 1: 100"):
        assert phrase in Page().text


WAITING = {"busy_seconds": 2, "wait_seconds": 7}
PAUSE = {"bytes": 1, "pause_seconds": 7, "seconds": 8}


@pytest.mark.parametrize(
    ("report", "verdict"),
    [
        (made_up(), "The kernels: 90%"),
        (made_up(each={"devices": ["a", "b"], "wait_seconds": 6}), "The latency of messages: 55%"),
        (made_up(each=WAITING | {"bytes_sent": 1e10}), "The volume of messages: 70%"),
        (made_up(each=WAITING | {"messages_sent": 0}), "Waiting for other ranks: 70%"),
        (made_up(each=WAITING | {"messages_sent": 100}), "Waiting for other ranks: 70%"),
        (
            made_up(each=WAITING | {"messages_sent": 10, "bytes_sent": 1e7}),
            "Waiting for other ranks: 70%",
        ),
        (made_up(each={"busy_seconds": 2, "io_seconds": 7}), "Loading and storing: 70%"),
        (made_up(each=WAITING, checkpoints=[PAUSE]), "Pauses for checkpoints: 70%"),
        (made_up(each={"busy_seconds": 1.5}), "The host's work between kernels: 80%"),
        (made_up(seconds=0), "Nothing ran"),
    ],
)
def test_the_page_leads_with_what_takes_most_time(report, verdict):
    assert f"What limits this run{verdict}" in page_of(report).text


def test_one_slow_rank_of_thousands_is_found_on_a_small_page():
    report = made_up(4096, WAITING, trace="trace.json")
    report["per_rank"][2717] |= {"busy_seconds": 9, "wait_seconds": 0}
    edges = np.sort(np.random.default_rng(0).random(40000)).reshape(-1, 2) * 10
    write_trace([(rank, a, b) for rank in (0, 2717) for a, b in edges], ranks=4096)
    page = page_of(report)

    assert "What limits this runUneven work: 70%" in page.text
    assert "More ranks" not in page.text
    assert "the busiest (rank 2717)" in page.text
    assert "ranks 0\N{EN DASH}127 to ranks 128\N{EN DASH}255: 3.9" in page.text
    assert len(page.source) < 100_000


def test_a_slice_is_drawn_at_its_time():
    write_trace([(0, 2.5, 5), (1, 0, 10)])
    source = page_of(made_up(), "--trace", "trace.json").source

    [(start, width), (origin, whole)] = re.findall(r'class="kernel" d="M(\d+) \d+h(\d+)v', source)
    assert (int(start) - int(origin), int(width)) == (int(whole) / 4, int(whole) / 4)


def test_names_stay_text():
    name = """</title></svg><script>alert("é")</script><img src='x'>&amp;{}"""
    kernels = [{"name": name, "launches": 1, "items": 1, "seconds": 36}]
    write_trace([(0, 0, 1)], name=name)
    page = page_of(
        made_up(each={"devices": [name]}, spec=name, kernels=kernels, trace="trace.json")
    )

    assert not page.tags & {"script", "img"}
    # The title, the heading, the device, the verdict, the legend and the table.
    assert page.text.count(name) == 6


def test_a_byte_order_mark_and_crlf_change_nothing():
    plain = page_of(made_up()).source
    Path("saved.json").write_text(json.dumps(made_up(), indent=2), "utf-8-sig", newline="\r\n")
    dcl("report", "saved.json", "-o", "page.html").succeeded()

    assert Page().source == plain


@pytest.mark.parametrize(
    ("right", "wrong", "phrase"),
    [
        ('"seconds": 10, ', "", "'seconds' is missing"),
        ('"wait_seconds": 0.5', '"wait_seconds": -1', "'per_rank[0].wait_seconds' is -1"),
        ('"busy_seconds"', '"busy_secnds"', "busy_secnds"),
        ('"rank": 1', '"rank": 4', "'per_rank[0].sent_to[0].rank' is 4"),
        ('"format": 1', '"format": 1, "forecast": true', "is a forecast"),
    ],
)
def test_a_bad_report_is_refused_by_name_and_the_old_page_stays(right, wrong, phrase):
    Path("page.html").write_text("old")
    Path("bad.json").write_text(json.dumps(made_up()).replace(right, wrong, 1))

    dcl("report", "bad.json", "-o", "page.html").failed(2, phrase)
    assert Path("page.html").read_text() == "old"


PHASE = {"begin": 0, "end": 10, "by": "compute", "shares": {"compute": 0.9}, "advice": "None."}
MAP = {"kernel": "advance", "groups": [8, 1, 1], "dimensions": [0, 1], "columns": 2, "rows": 1}
RATE = {"kernel": "advance", "device": 0, "groups_per_second": 5, "units": [2, 3]}


@pytest.mark.parametrize(
    ("right", "wrong", "phrase"),
    [
        ('"by": "compute"', '"by": "luck"', "luck"),
        ('"phases": [{"begin": 0', '"phases": [{"begin": "0"', "'phases[0].begin'"),
        ('"columns": 2', '"columns": 3', "an entry for each cell"),
        ('"dimensions": [0, 1]', '"dimensions": [0]', "two entries"),
        ('"groups_per_second": 5', '"groups_per_second": -5', "groups_per_second' is -5"),
    ],
)
def test_bad_scheduling_figures_are_refused_by_name(right, wrong, phrase):
    maps = [MAP | {"seconds": [4, 5]}]
    report = made_up(each={"throughput": [RATE]}, bound=PHASE, phases=[PHASE], maps=maps)
    draw(report).succeeded()
    Path("bad.json").write_text(json.dumps(report).replace(right, wrong, 1))

    dcl("report", "bad.json", "-o", "page.html").failed(2, phrase)


def test_only_a_trace_that_the_user_names_must_be_there_and_of_this_run():
    report = made_up(trace="trace.json")
    assert "is not there" in draw(report).succeeded().stderr
    draw(report, "--trace", "trace.json").failed(2, "cannot be read")
    write_trace([(0, 0, 1)], seconds=11)
    assert "of another run" in draw(report).succeeded().stderr
    assert "There is no trace" in Page().text
    draw(report, "--trace", "trace.json").failed(2, "not of the same run")
    write_trace([(0, 0, 1), (0, 3, 2)])
    draw(report).failed(2, "event 1 ", "'dur'")


@pytest.mark.parametrize("name", ["report.json", "trace.json"])
def test_the_page_replaces_neither_file_that_it_reads(name):
    write_trace([])
    page_of(made_up(trace="trace.json"))

    dcl("report", "report.json", "-o", name).failed(2, "the report or its trace")
    assert json.loads(Path(name).read_text())
