"""What `dcl exec` passes through, what it reports, and how it ends."""

import re
import shlex
import signal
import subprocess
import time
from pathlib import Path

import pytest

from harness import DCL, dcl, environment, mpirun
from mpi_settings import session_folder
from tests.exec.executing import PYTHON, executed, script
from two_hosts import mpirun_on

KERNELS = """
kernel void shift(global int* to, global const int* from) {
  to[get_global_id(0)] = from[get_global_id(0) + 1];
}
kernel void place(global int* a, global const float* at) {
  a[(int)at[get_global_id(0)]] = get_global_id(0);
}
kernel void pull(global const int* from, global const float* by, global int* to) {
  to[get_global_id(0)] = from[get_global_id(0) - (int)by[get_global_id(0)]] + 1;
}
kernel void spin(global volatile int* a) { while (a[0] == 0) {} }
kernel void stray(global int* a) { a[(1L << 44) + (long)sqrt((float)a[0])] = 1; }
"""
START = f"""
program, n = built({KERNELS!r}), 60_000
a, b = buffer_of(np.arange(n + 1, dtype="i4")), buffer_of(np.zeros(n + 1, "i4"))
"""
SHIFTS = """
shift = program.shift
for _ in range(3):
    shift(queue, (n,), None, b, a)
    a, b = b, a
assert list(read(a)[: n - 3]) == list(range(3, n))
print("right")
"""
PLACES = """
program.place(queue, (n,), None, b, buffer_of(np.arange(n, dtype="f4")[::-1]))
assert list(read(b)[:n]) == list(range(n))[::-1]
"""


def ranks_in(folder):
    """The ranks that work there, and so are this test's own."""
    found = []
    for process in Path("/proc").glob("[0-9]*"):
        try:
            is_rank = (process / "exe").resolve().name == "dcl-serve"
            if is_rank and (process / "cwd").resolve() == folder.resolve():
                found.append(process.name)
        except OSError:
            continue
    return found


def assert_ranks_end(folder):
    deadline = time.monotonic() + 60
    while ranks_in(folder):
        assert time.monotonic() < deadline
        time.sleep(0.1)


def test_the_program_runs_once_with_its_arguments_streams_and_exit_code(tmp_path):
    shell = 'cat; printf "[%s]" "$@"; echo "${OMPI_MCA_orte_execute_quiet-}no" >&2; exit 7'
    words = ["--help", "a b", "", "--", "-n"]
    command = [DCL, "exec", "-n", "3", "--quiet", "--", "sh", "-c", shell, "sh", *words]
    folder = tmp_path / ("a long folder " * 10)
    folder.mkdir()
    env = environment({"TMPDIR": str(folder), **session_folder("/tmp")})

    done = subprocess.run(command, input=b"\0\xff\r\n", capture_output=True, env=env, timeout=180)

    assert (done.returncode, done.stderr) == (7, b"no\n")
    assert done.stdout == b"\0\xff\r\n[--help][a b][][--][-n]"
    assert not list(folder.glob("dcl-exec-*"))


def test_processes_of_one_script_share_the_ranks_in_turn_and_at_once():
    one = shlex.join(script(START + SHIFTS))
    outcome = executed(2, "sh", "-c", f"{one}; {one} & {one}; wait").succeeded()

    assert outcome.stdout.count("right") == 3
    assert outcome.report["launches"] == 9


def test_a_kernel_that_cannot_be_cut_is_right_and_is_named_with_the_reason():
    outcome = executed(3, *script(START + PLACES)).succeeded()

    assert "'place' ran whole on one device, because two parts would write a[" in outcome.stderr
    assert "<program>:6" in outcome.stderr
    assert [entry["kernel"] for entry in outcome.report["uncut"]] == ["place"]
    executed(3, *script(START + PLACES), options=["--strict"]).failed(2, "'place' cannot be cut")


@pytest.mark.slow
def test_a_buffer_that_is_read_as_many_types_is_not_held_once_for_each():
    text = """
size = 1 << 22
given, out = buffer_of(np.ones(size // 4, "i4")), buffer_of(np.zeros(1, "i4"))
for lanes in (2, 4, 8, 16, 3):
    kind = f"int{lanes}" if lanes != 3 else "int"
    body = f"o[0] = ((global const int*)(a + {size // 64 - 1}))[0] + {lanes};"
    program = built(f"kernel void k(global int* o, global const {kind}* a) {{ {body} }}")
    program.k(queue, (1,), None, out, given)
    assert read(out)[0] == 1 + lanes
"""
    report = executed(1, *script(text)).succeeded().report
    assert report["per_rank"][0]["peak_device_bytes"] < 3.5 * (1 << 22)


def test_a_spec_lets_that_kernel_be_cut_however_it_is_saved():
    text = (
        'source "not needed.cl"\nlet steps = {0, 1}\n'
        "kernel place per item (i) { reads at[i + steps[0]]\n scatters a[*]\n split i }\n"
        "kernel plaec per item (i) { unused a }\n"
    )
    Path("my spec.dcl").write_text(text, "utf-8-sig", newline="\r\n")

    outcome = executed(3, *script(START + PLACES), options=["--spec", "my spec.dcl"]).succeeded()

    assert outcome.report["uncut"] == []
    assert all(rank["busy_seconds"] > 0 for rank in outcome.report["per_rank"])
    assert "declares 'plaec', and the program used no such kernel" in outcome.stderr


@pytest.mark.parametrize(
    "declaration",
    [
        "shift per item (i) { reads from[i]  overwrites to[i] }",
        "shift per item (i) { writes to[i] }",
        "shift per item (i) { reads from[i + 1], to[i] }",
    ],
)
def test_a_false_or_partial_spec_is_mended(declaration):
    Path("false.dcl").write_text(f"kernel {declaration}")
    outcome = executed(3, *script(START + SHIFTS), options=["--spec", "false.dcl"]).succeeded()
    assert (outcome.stdout, outcome.report["uncut"]) == ("right\n", [])


def test_what_one_pointer_overwrites_is_not_there_for_another_to_read():
    Path("false.dcl").write_text("kernel pull per item (i) { reads from[0]  overwrites to[i] }")
    launch = 'program.pull(queue, (n,), None, a, buffer_of(np.zeros(n, "f4")), a); read(a)'
    program = script(f"import sys; sys.excepthook = lambda *_: None\n{START}{launch}")
    executed(3, *program, options=["--spec", "false.dcl"]).failed(1, "'pull' reads from[")


def test_a_false_spec_that_only_the_data_gives_away_stops_the_program():
    Path("false.dcl").write_text("kernel place per item (i) { writes a[i] }")
    program = script(f"import sys; sys.excepthook = lambda *_: None\n{START}{PLACES}print('seen')")
    outcome = executed(2, *program, options=["--spec", "false.dcl"])
    assert "seen" not in outcome.failed(1, "'place' writes a[", "at <program>:6").stdout


@pytest.mark.parametrize(
    ("text", "code", "phrase"),
    [
        ("buffer int a[4]", 2, "flat.dcl:1:1: error: 'buffer' has no place"),
        ("kernel place per item (i) {", 2, "flat.dcl:1:"),
        ("let a = b", 2, "unknown name 'b'"),
        ("kernel place per item (i) { reads at[i, 0], a[*] }", 1, "buffers are flat"),
        (
            "kernel place per item (i) { reads at[i], at[1 / (i - i)]  scatters a[*] }",
            2,
            "flat.dcl:1:",
        ),
    ],
)
def test_a_bad_spec_is_an_error_at_its_place(text, code, phrase):
    Path("flat.dcl").write_text(text)
    program = script(f"import sys; sys.excepthook = lambda *_: None\n{START}{PLACES}")
    executed(2, *program, options=["--spec", "flat.dcl"]).failed(code, phrase)


@pytest.mark.parametrize(
    ("words", "phrase"),
    [
        (["-n", "2", "true"], "after `--`"),
        (["--", "no-such-program"], "cannot find a program 'no-such-program'"),
        (["--spec", "missing.dcl", "--", "true"], "missing.dcl"),
        (["--devices", "abacus", "--", "true"], "abacus"),
        (["--report", "missing/report.json", "--", "touch", "ran"], "missing"),
        (["--checkpoint", "saved", "--", "true"], "--checkpoint"),
    ],
)
def test_a_bad_command_starts_no_program(words, phrase):
    dcl("exec", *words).failed(2, phrase)
    assert not Path("ran").exists()


def test_results_of_the_compiler_are_kept_and_a_damaged_one_is_made_again(tmp_path):
    cache = {"XDG_CACHE_HOME": str(tmp_path)}
    executed(2, *script(START + SHIFTS), env=cache).succeeded()
    (kept,) = tmp_path.glob("dcl/kernels/*")
    text, file = kept.read_bytes(), kept.stat().st_ino

    executed(2, *script(START + SHIFTS), env=cache).succeeded()
    assert kept.stat().st_ino == file
    kept.write_bytes(text[: len(text) // 2])
    executed(2, *script(START + SHIFTS), env=cache).succeeded()
    assert len(kept.read_bytes()) == len(text)


def test_one_device_launches_before_an_analysis_and_takes_that_up_later(tmp_path):
    cache = {"XDG_CACHE_HOME": str(tmp_path)}
    outcome = executed(1, *script(START + SHIFTS), env=cache).succeeded()
    assert (outcome.stdout, outcome.report["uncut"]) == ("right\n", [])

    # Only an analysis finds the overrun, which stays within a CPU buffer's margin.
    launch = "import sys; sys.excepthook = lambda *_: None\n"
    launch += "short = buffer_of(np.zeros(n - 1, 'i4'))\n"
    launch += "{}program.shift(queue, (n,), None, short, a); queue.finish()"
    for repeats, options in [("while True: ", []), ("", []), ("", ["--strict"])]:
        env = {"XDG_CACHE_HOME": str(tmp_path / f"with {len(options)} options")}
        outcome = executed(1, *script(START + launch.format(repeats)), env=env, options=options)
        outcome.failed(1, "'shift' writes to[59999]")


def test_a_launch_before_the_analysis_keeps_a_warp_in_lock_step(tmp_path):
    text = '''
source = """kernel void total(global int* to) {
  local volatile int s[64];
  const int t = get_local_id(0);
  s[t] = t;
  barrier(CLK_LOCAL_MEM_FENCE);
  if (t < 32) for (int by = 32; by > 0; by /= 2) s[t] += s[t + by];
  if (t == 0) to[0] = s[0];
}"""
found = buffer_of(np.zeros(1, "i4"))
built(source).total(queue, (64,), (64,), found)
print(read(found)[0])
'''
    outcome = executed(1, *script(text), env={"XDG_CACHE_HOME": str(tmp_path)}).succeeded()
    assert outcome.stdout == f"{sum(range(64))}\n"


def test_a_kernels_limits_are_kept_and_damaged_ones_are_asked_for_again(tmp_path):
    ask = "print(program.shift.get_work_group_info(0x11B0, device))\n"
    program, env = script(START + ask + SHIFTS), {"TMPDIR": str(tmp_path)}
    first = executed(2, *program, env=env).succeeded().stdout
    (kept,) = tmp_path.glob("dcl-kernels-*/*.limits")
    text, file = kept.read_bytes(), kept.stat().st_ino

    assert executed(2, *program, env=env).succeeded().stdout == first
    assert kept.stat().st_ino == file
    kept.write_bytes(text[:-5])
    assert executed(2, *program, env=env).succeeded().stdout == first
    assert kept.read_bytes() == text
    smaller = env | {"POCL_MAX_WORK_GROUP_SIZE": "64"}
    assert executed(2, *program, env=smaller).succeeded().stdout == "64\nright\n"


def test_a_loop_that_rewrites_a_buffer_is_replayed_and_sends_nothing():
    loop = """
for turn in range(30):
    cl.enqueue_copy(queue, a, np.arange(n + 1, dtype="i4") + turn)
    program.shift(queue, (n,), None, b, a)
    assert (read(b)[:n] == np.arange(n) + turn + 1).all()
"""
    report = executed(3, *script(START + loop), options=["--fixed-plan"]).succeeded().report
    assert report["bytes_sent"] == 0
    assert report["launches_planned"] <= 4


@pytest.mark.parametrize(
    "then", ["other = buffer_of(values)", "for _ in range(64): shift(queue, (n,), None, b, a)"]
)
def test_the_nodes_copy_of_a_write_goes_once_the_devices_have_read_it(then):
    text = f"""
from pathlib import Path
from tests.exec.test_exec_command import ranks_in
def copies():
    queue.finish()
    maps = "".join(Path("/proc", rank, "maps").read_text() for rank in ranks_in(Path.cwd()))
    return {{line.split()[4] for line in maps.splitlines() if "memfd:dcl" in line}}
before, shift, values = copies(), program.shift, np.arange(4_500_000, dtype="i4")
large, found = buffer_of(values), cl.Buffer(context, 0, values.nbytes)
shift(queue, (len(values) - 1,), None, found, large)
(copy,) = copies() - before
{then}
assert copy not in copies()
assert (read(large) == values).all()
shift(queue, (len(values) // 2,), None, found, large)
assert (read(found)[:-1] == values[1:]).all()
"""
    executed(3, *script(START + text)).succeeded()


@pytest.mark.parametrize(
    ("ending", "code"),
    [
        ("os._exit(0)", 0),
        ("os.kill(os.getpid(), 9)", 137),
        ("program.spin(queue, (1,), None, b); time.sleep(2); os.abort()", 134),
    ],
)
@pytest.mark.parametrize("ranks", [1, 3])
def test_every_rank_ends_however_the_program_does(ranks, ending, code, tmp_path):
    launch = "import os, time\nprogram.shift(queue, (n,), None, buffer_of(read(b)), a)\n"
    outcome = executed(ranks, *script(START + launch + ending))
    assert outcome.code == code
    assert "error" not in outcome.stderr
    assert_ranks_end(tmp_path)


@pytest.mark.parametrize("ranks", [1, 2])
def test_a_program_that_ignores_the_end_of_the_ranks_is_ended(ranks):
    text = "program.stray(queue, (1,), None, a)\nimport time; time.sleep(600)"
    outcome = executed(ranks, *script(START + text))
    outcome.failed(1, "touched memory that it does not hold", "'stray'")


@pytest.mark.parametrize("ranks", [1, 2])
def test_the_program_starts_before_the_devices_and_is_told_if_there_is_none(ranks):
    outcome = executed(ranks, "clinfo", "--list", env={"OCL_ICD_VENDORS": "/nowhere"})
    assert outcome.failed(1, "finds no OpenCL device").stdout == "Platform #0: dcl\n"


def test_one_rank_has_no_launcher_outside_a_batch_system_and_ends_with_the_command(tmp_path):
    text = "program.spin(queue, (1,), None, b); print(flush=True); queue.finish()"
    command = [DCL, "exec", "--", *script(START + text)]
    env = environment(PYTHON | {"TMPDIR": str(tmp_path)})
    with subprocess.Popen(command, env=env, stdout=subprocess.PIPE) as process:
        assert process.stdout.readline()
        (rank,) = ranks_in(tmp_path)
        status = Path("/proc", rank, "status").read_text()
        process.kill()
    assert f"PPid:\t{process.pid}\n" in status
    assert_ranks_end(tmp_path)


@pytest.mark.parametrize("sent", [signal.SIGTERM, signal.SIGKILL])
def test_a_signal_to_the_command_ends_the_program_and_the_ranks(sent, tmp_path):
    shell = "trap 'exit 9' TERM; clinfo --list | tail -1; while :; do sleep 0.1; done"
    command = [DCL, "exec", "-n", "2", "--", "sh", "-c", shell]
    env = environment({"TMPDIR": str(tmp_path)})
    with subprocess.Popen(command, env=env, stdout=subprocess.PIPE, text=True) as process:
        assert process.stdout.readline()
        assert len(ranks_in(tmp_path)) == 2
        process.send_signal(sent)
        process.communicate(timeout=60)
    assert process.returncode == (9 if sent == signal.SIGTERM else -signal.SIGKILL)
    assert_ranks_end(tmp_path)


def test_a_warning_to_every_process_leaves_the_program_its_buffers():
    warn = """
import os, signal
from pathlib import Path
from tests.exec.test_exec_command import ranks_in
for rank in ranks_in(Path.cwd()):
    for sent in (signal.SIGUSR1, signal.SIGTERM):
        os.kill(int(rank), sent)
"""
    outcome = mpirun(3, DCL, "exec", "--", *script(START + warn + SHIFTS), env=PYTHON).succeeded()
    assert outcome.stdout == "right\n"


def test_a_launcher_may_start_the_command_on_every_rank():
    outcome = mpirun(3, DCL, "exec", "--", *script(START + SHIFTS), env=PYTHON).succeeded()
    assert outcome.stdout == "right\n"
    assert "3 launches" in outcome.stderr
    assert "on 3 ranks" in outcome.stderr
    mpirun(2, DCL, "exec", "-n", 3, "--", "true").failed(2, "the launcher has started 2 ranks")
    without_mpi = {"SLURM_STEP_NUM_TASKS": "2", "SLURM_PROCID": "0"}
    dcl("exec", "--", "true", env=without_mpi).failed(2, "--mpi=pmix")


def test_writes_and_reads_cross_between_two_hosts(two_hosts):
    # So little memory that written buffers are handed to the devices early.
    env = PYTHON | {"SLURM_MEM_PER_NODE": "1"}
    text = START + "more = [buffer_of(read(a)) for _ in range(4)]\n" + SHIFTS
    outcome = mpirun_on(two_hosts, [DCL, "exec", "--", *script(text)], env).succeeded()
    assert outcome.stdout == "right\n"
    assert re.search(r"on 4 ranks", outcome.stderr)
