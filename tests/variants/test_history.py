"""`dcl tune`, and the history in which it and every run leave what they found."""

import os
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest

import one_device
from harness import assert_same_bits, build_text, dcl, read_datasets, run
from mpi_settings import session_folder

pytestmark = pytest.mark.xdist_group("history")

KERNEL = """kernel void churn(global uint* a, int width) {
  const int at = get_global_id(1) * width + get_global_id(0);
  uint x = a[at] + at;
  for (int k = 0; k < width; ++k) x = x * 1664525u + (x >> 7);
  a[at] = x;
}"""
SPEC = """source "job.cl"  param int rows = 7  buffer uint a[rows, 300]
    run { for pass in 0..<3 { churn(a, 300) over (300, rows) }  store a }"""


def expected():
    a = np.zeros((7, 300), np.uint32)
    for _ in range(3):
        one_device.launch(KERNEL, "churn", [a, np.int32(300)], [300, 7])
    return a


def run_job(ranks=1, *options):
    outcome = run(build_text(SPEC, KERNEL), ranks, "--history", "h.db", *options).succeeded()
    assert_same_bits(read_datasets("job.h5")["a"], expected())
    return outcome


def sql(statement, *values):
    with closing(sqlite3.connect("h.db")) as database, database:
        return database.execute(statement, values).fetchall()


def tune(*options):
    Path("job.cl").write_text(KERNEL)
    Path("job.dcl").write_text(SPEC)
    return dcl("tune", "job.dcl", "--history", "h.db", *options)


@pytest.mark.slow
def test_later_runs_take_the_winner_on_any_number_of_ranks():
    said = tune("--tune-for", "4").succeeded().stdout
    assert said.startswith("churn, 2100 work-items: ")
    assert not Path("job.h5").exists()
    [(width, unroll)] = sql("SELECT width, unroll FROM winners")

    [used] = run_job(2).report["variants"]
    assert (used["width"], used["unroll"] or 0) == (width, unroll)
    assert "dcl tune" in used["why"]

    # Whichever forms win, those with leftovers at both far sides must work too.
    for form in [(4, 2, 16, 4), (1, 4, 0, 0), (1, 0, 64, 2)]:
        sql("UPDATE winners SET width = ?, unroll = ?, local_x = ?, local_y = ?", *form)
        [used] = run_job(2).report["variants"]
        assert (used["width"], used["unroll"] or 0, *(used["local"] or (0, 0))) == form

    sql("UPDATE winners SET width = 5")
    assert "dcl tune" not in run_job().report["variants"][0]["why"]


def test_a_winner_serves_only_its_size_class_and_its_rule_for_bits():
    tune("--tune-for", "0.01").succeeded()
    program = build_text(SPEC, KERNEL)
    for options, is_used in [([], True), (["--set", "rows=700"], False), (["--relax-bits"], False)]:
        report = run(program, 1, "--history", "h.db", *options).succeeded().report
        assert ("dcl tune" in report["variants"][0]["why"]) == is_used


@pytest.mark.slow
def test_a_variant_that_gives_other_bits_cannot_win():
    # Each work-item reads what its neighbour writes, so the result shows the order of the two.
    Path("job.cl").write_text("""kernel void races(global uint* a, int n) {
        const int i = get_global_id(0);
        uint x = a[i];
        for (int k = 0; k < n; ++k) x = x * 1664525u + (x >> 7) + 1;
        if (get_local_id(0) < 63) a[i + 1] = x;
    }""")
    Path("job.dcl").write_text("""source "job.cl"  buffer uint a[1024]
        run { races(a, 2000) over (1024) local (64) }""")
    for seconds in [1e-9, 50]:
        said = dcl("tune", "job.dcl", "--history", "h.db", "--tune-for", seconds).succeeded().stdout
        assert "gave other bits" in said
        assert sql("SELECT width FROM winners") == [(1,)]


def test_a_search_that_runs_out_of_time_replaces_no_winner():
    tune("--tune-for", 1e-9).succeeded()
    sql("UPDATE winners SET width = 2")
    assert "earlier winner stays" in tune("--tune-for", 1e-9).succeeded().stdout
    assert sql("SELECT width FROM winners") == [(2,)]


def test_a_required_group_size_is_kept():
    Path("job.cl").write_text("""__attribute__((reqd_work_group_size(64, 1, 1)))
        kernel void add(global uint* a) { a[get_global_id(0)] += 1; }""")
    Path("job.dcl").write_text("""source "job.cl"  buffer uint a[4096]
        run { add(a) over (4096) local (64) }""")
    dcl("tune", "job.dcl", "--history", "h.db").succeeded()
    assert sql("SELECT local_x FROM winners") == [(0,)]


@pytest.mark.parametrize(
    ("options", "code", "phrase"),
    [
        (["--output", "x.h5"], 2, "takes no --output"),
        (["--history", "none"], 2, "needs a history"),
        (["--tune-for", "0"], 2, "not a number of seconds"),
        (["--history", "job.cl", "--tune-for", "0.01"], 1, "not a history"),
    ],
)
def test_tune_refuses(options, code, phrase):
    tune(*options).failed(code, phrase)
    assert Path("job.cl").read_text() == KERNEL


def test_jobs_at_once_all_add_to_it_and_only_recent_runs_are_kept():
    program = build_text(SPEC, KERNEL)

    def one_job(number):
        options = ["--history", "h.db", "--output", f"{number}.h5", "--set", f"rows={4**number}"]
        own = session_folder(Path(f"mpi{number}").resolve())
        return run(program, 1, *options, env=own).succeeded()

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(one_job, range(4)))
    assert sql("SELECT count(DISTINCT size_class) FROM timings") == [(4,)]
    assert sql("PRAGMA integrity_check") == [("ok",)]
    assert sql("PRAGMA user_version") == [(1,)]

    for _ in range(4):
        sql("INSERT INTO timings SELECT * FROM timings")
    one_job(0)
    assert sql("SELECT count(*) FROM timings GROUP BY devices, size_class ORDER BY 1")[0] == (9,)


def test_it_is_kept_in_the_users_cache_unless_none_is_asked_for():
    program = build_text(SPEC, KERNEL)
    own = {"XDG_CACHE_HOME": str(Path("cache").resolve()), "DCL_HISTORY": None}
    run(program, 1, "--history", "none", env=own).succeeded()
    assert not list(Path().rglob("*.sqlite"))
    run(program, 1, env=own).succeeded()
    assert list(Path().rglob("*.sqlite")) == [Path("cache/dcl/history.sqlite")]


def test_a_damaged_history_is_set_aside():
    run_job()
    whole = Path("h.db").read_bytes()
    damaged = whole[:100] + b"\xff" * (len(whole) - 100)
    Path("h.db").write_bytes(damaged)

    assert "is not used" in run_job().stderr

    assert Path("h.db.damaged").read_bytes() == damaged
    assert "history" not in run_job().stderr


def test_another_file_or_a_later_format_is_left_alone():
    run_job()
    sql("PRAGMA user_version = 2")
    for contents, phrase in [(Path("h.db").read_bytes(), "later version"), (b"x", "not a history")]:
        Path("h.db").write_bytes(contents)
        assert phrase in run_job().stderr
        assert Path("h.db").read_bytes() == contents


def test_no_lock_and_no_missing_folder_stops_a_job():
    Path("h.db.lock").mkdir()
    assert "another job holds" in run_job().stderr
    os.utime("h.db.lock", (0, 0))
    run_job()
    [(rows,)] = sql("SELECT count(*) FROM timings")
    with closing(sqlite3.connect("h.db")) as holder:
        holder.execute("BEGIN EXCLUSIVE")
        assert "history" not in run_job().stderr
    assert sql("SELECT count(*) FROM timings") == [(2 * rows,)]
    assert "nothing is added" in run_job(1, "--history", "job.h5/h.db").stderr


def test_the_first_format_still_opens():
    tune("--tune-for", "0.01").succeeded()
    [key] = sql("SELECT kernel, devices, setting, size_class FROM winners")
    Path("h.db").unlink()
    with closing(sqlite3.connect("h.db")) as database:
        database.executescript((Path(__file__).parent / "history-format-1.sql").read_text())
    sql("INSERT INTO winners VALUES (?, ?, ?, ?, 2, 0, 0, 0)", *key)
    assert run_job().report["variants"][0]["width"] == 2
