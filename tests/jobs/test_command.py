"""The dcl command: its options, the files that it writes, its cache and how it starts ranks."""

import fcntl
import json
import os
import pty
import re
import signal
import struct
import subprocess
import sys
import termios
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from harness import DCL, MPIRUN_ENVIRONMENT, dcl, environment, execute, read_datasets, run

SPEC = """\
param int factor = 3
param int n = 6
source "job.cl" options "-DFACTOR={factor}"
buffer int a[n]
kernel multiples per item (i) { overwrites a[i] }
run {
  multiples(a) over (n)
  store a
}
"""
KERNELS = """\
#include "first term.h"
kernel void multiples(global int* a) { a[get_global_id(0)] = FIRST + FACTOR * get_global_id(0); }
"""
SOURCES = {"job.dcl": SPEC, "job.cl": KERNELS, "first term.h": "#define FIRST 100\n"}


@pytest.fixture(autouse=True)
def _sources(_in_an_empty_folder):
    for name, text in SOURCES.items():
        Path(name).write_text(text)


def script(name, body):
    path = Path("tools", name).resolve()
    path.parent.mkdir(exist_ok=True)
    path.write_text(f"#!{sys.executable}\nimport json, os, sys, time\n{body}\n")
    path.chmod(0o755)
    return str(path)


OPEN_OUTPUT = 'output = open(sys.argv[sys.argv.index("-o") + 1], "w")\n'


@pytest.fixture
def stand_ins():
    """A private cache, a compiler that counts its plans, and a launcher that prints its call."""
    return {
        "XDG_CACHE_HOME": str(Path("cache").resolve()),
        "DCL_CXX": script(
            "c++", OPEN_OUTPUT + 'open("builds", "a").write("x" * ("-c" in sys.argv))'
        ),
        "DCL_MPIEXEC": script("mpiexec", "print(json.dumps([sys.argv[1:], dict(os.environ)]))"),
    }


def builds():
    return len(Path("builds").read_text())


def test_it_prints_its_version_and_help():
    assert re.fullmatch(r"dcl \d+\.\d+\.\d+\n", dcl("--version").succeeded().stdout)
    overview = dcl("--help").succeeded().stdout
    for command in ["check", "compile", "build", "run", "devices"]:
        assert f"  {command} " in overview
        assert f"Usage: dcl {command}" in dcl(command, "--help").succeeded().stdout


@pytest.mark.parametrize(
    ("words", "phrase"),
    [
        ("", "give a command"),
        ("biuld job.dcl", "did you mean 'build'?"),
        ("check", "SPEC is required"),
        ("check absent.dcl", "absent.dcl"),
        ("check job.dcl --fast", "--fast"),
        ("check job.dcl --set n", "NAME=VALUE"),
        ("build job.dcl", "-o is required"),
        ("build job.dcl -o absent/job", "No such file or directory"),
        ("build job.dcl -o .", "not an ordinary file"),
        ("compile job.dcl -o absent/", "not an ordinary file"),
        ("compile job.dcl --depfile rule.d", "-o"),
        ("run job.dcl -n 0", "-n"),
        ("run job.dcl -n four", "-n"),
        ("run job.dcl -n 4097", "4096"),
        ("run job.dcl --set factr=2", "factr"),
        ("run --input in.h5 job.dcl", "put the spec before '--input'"),
    ],
)
def test_a_usage_error_is_one_message_and_code_2(words, phrase):
    dcl(*words.split()).failed(2, phrase)
    assert sorted(os.listdir()) == sorted(SOURCES)


def test_check_only_lists_the_pointers_of_a_good_spec():
    outcome = dcl("check", "job.dcl").succeeded()
    assert (outcome.stdout, outcome.stderr) == ("multiples: covered a\n", "")


@pytest.mark.parametrize("words", ["check", "compile -o old", "build -o old", "run"])
def test_a_bad_spec_is_reported_at_its_line_and_spares_the_old_output(words):
    Path("job.dcl").write_text(SPEC.replace("store a", "store b"))
    Path("old").write_text("earlier")
    dcl(*words.split(), "job.dcl").failed(2, "job.dcl:8:")
    assert Path("old").read_text() == "earlier"


def test_the_command_links_neither_opencl_nor_mpi():
    libraries = execute(["ldd", DCL]).succeeded().stdout
    assert "libc.so" in libraries
    assert not re.search("libOpenCL|libmpi|libhdf5", libraries)


def test_devices_lists_the_cpu():
    assert "cpu" in dcl("devices").succeeded().stdout.lower()


def test_compile_writes_the_same_plan_to_a_file_a_link_a_pipe_and_standard_output():
    plan = dcl("compile", "job.dcl").succeeded().stdout
    assert "dcl/plan.hpp" in plan
    assert dcl("compile", "job.dcl", "-o", "/dev/stdout").succeeded().stdout == plan

    Path("plan.cpp").write_text("earlier")
    Path("link.cpp").symlink_to("plan.cpp")
    dcl("compile", "job.dcl", "-o", "link.cpp").succeeded()
    assert Path("link.cpp").is_symlink()
    assert Path("plan.cpp").read_text() == plan


def test_the_depfile_names_the_spec_its_kernels_and_their_includes(tmp_path):
    dcl("compile", "job.dcl", "-o", "a plan.cpp", "--depfile", "rule.d").succeeded()
    target, *inputs = Path("rule.d").read_text().strip().split(" \\\n  ")
    assert target == f"{tmp_path}/a\\ plan.cpp:"
    expected = {f"{tmp_path}/{name}" for name in ["job.dcl", "job.cl", "first\\ term.h"]}
    assert expected <= set(map(os.path.normpath, inputs))


@pytest.mark.parametrize("words", ["compile -o", "build -o", "compile -o plan.cpp --depfile"])
@pytest.mark.parametrize("victim", ["./job.dcl", "first term.h", "alias"])
def test_no_output_replaces_a_source(words, victim):
    Path("alias").symlink_to("job.cl")
    dcl(*words.split(), victim, "job.dcl").failed(2, "the spec or one of its sources")
    assert {name: Path(name).read_text() for name in SOURCES} == SOURCES


def test_a_built_program_needs_no_sources_and_may_have_any_name():
    program = Path("-a job; $(echo) 'x'")
    dcl("build", "job.dcl", "--set", "factor=5", "-o", f"./{program}").succeeded()
    for name in SOURCES:
        os.remove(name)
    assert os.listdir() == [program.name]

    run(program.resolve(), 2).succeeded()
    assert list(read_datasets("job.h5")["a"]) == [100, 105, 110, 115, 120, 125]


def test_a_failed_build_leaves_the_old_program_and_nothing_else():
    compiler = script("c++", OPEN_OUTPUT + 'output.write("half")\nsys.exit(1)')
    Path("job").write_text("earlier")
    dcl("build", "job.dcl", "-o", "job", env={"DCL_CXX": compiler}).failed(1, "could not build")
    assert Path("job").read_text() == "earlier"
    assert sorted(os.listdir()) == sorted([*SOURCES, "job", "tools"])


def test_an_interrupted_build_leaves_nothing():
    compiler = script("c++", OPEN_OUTPUT + "print(flush=True)\ntime.sleep(60)")
    with subprocess.Popen(
        [DCL, "build", "job.dcl", "-o", "job"],
        env=environment({"DCL_CXX": compiler}),
        stdout=subprocess.PIPE,
        start_new_session=True,
    ) as process:
        process.stdout.readline()
        os.killpg(process.pid, signal.SIGINT)
        assert process.wait(timeout=30) == 1
    assert sorted(os.listdir()) == sorted([*SOURCES, "tools"])


@pytest.mark.parametrize("variable", ["DCL_CXX", "DCL_MPIEXEC"])
def test_a_missing_tool_names_its_variable(variable, stand_ins):
    dcl("run", "job.dcl", env=stand_ins | {variable: "absent"}).failed(1, "'absent'", variable)


def test_run_starts_more_ranks_than_cores_with_no_help_from_the_environment():
    unset = dict.fromkeys(MPIRUN_ENVIRONMENT)
    options = ["--set", "n=4", "--output", "a b.h5", "--report", "report.json"]
    dcl("run", "job.dcl", "-n", 5, *options, env=unset).succeeded()
    assert list(read_datasets("a b.h5")["a"]) == [100, 103, 106, 109]
    assert json.loads(Path("report.json").read_text())["ranks"] == 5


def test_run_passes_on_the_jobs_error_and_code_with_no_banner():
    outcome = dcl("run", "job.dcl", "-n", 2, "--no-such-option").failed(2, "--no-such-option")
    assert "-----" not in outcome.stderr + outcome.stdout


def test_run_with_a_spec_and_help_lists_its_parameters_once():
    assert dcl("run", "job.dcl", "-n", 3, "--help").succeeded().stdout.count("factor") == 1


def test_run_passes_options_on_in_order_and_keeps_the_users_mpi_settings(stand_ins):
    binding = "OMPI_MCA_hwloc_base_binding_policy"
    options = ["--input", "b.h5", "--quiet", "--input=a $x.h5", "--output", "check"]
    outcome = dcl("run", "--set", "n=9", "job.dcl", *options, env=stand_ins | {binding: "core"})
    words, variables = json.loads(outcome.succeeded().stdout)
    assert words[:2] + words[3:] == ["-n", "1", "--set", "n=9", *options]
    assert variables[binding] == "core"
    assert "DCL_TERMINAL_COLUMNS" not in variables


def test_run_tells_the_job_the_width_of_the_terminal(stand_ins):
    controller, terminal = pty.openpty()
    fcntl.ioctl(terminal, termios.TIOCSWINSZ, struct.pack("4H", 24, 132, 0, 0))
    command = [DCL, "run", "job.dcl"]
    printed = subprocess.check_output(command, env=environment(stand_ins), stderr=terminal)
    os.close(terminal)
    os.close(controller)
    assert json.loads(printed)[1]["DCL_TERMINAL_COLUMNS"] == "132"


def test_run_builds_again_only_for_what_changes_the_program(stand_ins):
    def builds_after(*options):
        dcl("run", "job.dcl", *options, env=stand_ins).succeeded()
        return builds()

    assert builds_after() == 1
    assert builds_after("--set", "n=7", "-n", 2) == 1
    assert builds_after("--set", "factor=4") == 2
    assert builds_after("--set", "factor=4", "--set", "n=8") == 2
    Path("first term.h").write_text("#define FIRST 200\n")
    assert builds_after() == 3
    os.utime(stand_ins["DCL_CXX"], (0, 0))
    assert builds_after() == 4


def test_build_compiles_a_plan_once_and_needs_no_cache(stand_ins):
    for program in ["first", "second"]:
        dcl("build", "job.dcl", "-o", program, env=stand_ins).succeeded()
    dcl("tune", "job.dcl", env=stand_ins).succeeded()
    assert builds() == 1

    (entry,) = Path("cache/dcl/plans").iterdir()
    entry.write_bytes(entry.read_bytes() + b"damage")
    dcl("build", "job.dcl", "-o", "third", env=stand_ins).succeeded()
    homeless = stand_ins | {"XDG_CACHE_HOME": None, "HOME": None}
    dcl("build", "job.dcl", "-o", "fourth", env=homeless).succeeded()
    assert builds() == 3


def test_a_run_has_counting_forms_only_if_its_options_need_them(stand_ins):
    dcl("tune", "job.dcl", env=stand_ins).succeeded()
    dcl("run", "job.dcl", "--tune-for", 1, env=stand_ins).succeeded()
    assert builds() == 1
    dcl("run", "job.dcl", env=stand_ins).succeeded()
    assert builds() == 2


def test_runs_at_the_same_time_share_one_cache_entry(stand_ins):
    with ThreadPoolExecutor(4) as pool:
        outcomes = list(pool.map(lambda _: dcl("run", "job.dcl", env=stand_ins), range(4)))
    programs = {Path(json.loads(outcome.succeeded().stdout)[0][2]) for outcome in outcomes}
    assert list(programs) == list(Path("cache/dcl/programs").resolve().iterdir())


def test_the_cache_drops_its_oldest_programs_and_abandoned_builds(stand_ins):
    cache = Path("cache/dcl/programs")
    (cache / ".dcl-abandoned").mkdir(parents=True)
    (cache / ".dcl-in-progress").mkdir()
    os.utime(cache / ".dcl-abandoned", (0, 0))
    for last_use, name in enumerate(["oldest", "older", "old"]):
        (cache / name).touch()
        os.truncate(cache / name, 100 * 2**20)
        os.utime(cache / name, (last_use, last_use))

    dcl("run", "job.dcl", env=stand_ins).succeeded()

    kept = sorted(re.sub("-[0-9a-f]{32}", "", name) for name in os.listdir(cache))
    assert kept == [".dcl-in-progress", "job", "old", "older"]


def test_an_unusable_cache_is_one_clear_error(stand_ins):
    Path("cache").write_text("not a folder")
    dcl("run", "job.dcl", env=stand_ins).failed(1, "cannot keep built programs", "XDG_CACHE_HOME")
    homeless = stand_ins | {"XDG_CACHE_HOME": None, "HOME": None}
    dcl("run", "job.dcl", env=homeless).failed(1, "no home folder", "XDG_CACHE_HOME")


def test_run_drops_a_launchers_banners_about_the_end_and_nothing_else():
    rule = "-" * 74 + "\n"
    kept = ["a bar --", "-\n", rule, "There are not enough slots\n", rule, "dcl: its own\n"]
    banner = [rule[:30], rule[30:] + "prterun no", "ticed that rank 1 exited\n", rule + "\0"]
    pieces = [*kept, *banner, "and the last -"]
    body = f"for piece in {pieces!r}: os.write(2, piece.encode()); time.sleep(0.02)"
    env = {"DCL_MPIEXEC": script("launcher", body)}

    assert dcl("run", "job.dcl", env=env).succeeded().stderr == "".join(kept) + pieces[-1]
    env["OMPI_MCA_orte_execute_quiet"] = "0"
    assert dcl("run", "job.dcl", env=env).succeeded().stderr == "".join(pieces)
