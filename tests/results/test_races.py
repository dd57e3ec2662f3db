"""A launch in which one group is sure to read what another writes runs whole, and says why."""

from pathlib import Path

import numpy as np
import pytest

from harness import build_text, dcl, read_datasets, run
from tests.exec.executing import executed, script
from tests.verify.verifying import line_with

KERNELS = """
#define ID (int)get_global_id(0)
#define INSIDE (ID > 0 && ID < 1023)
typedef struct { int place, speed; } body;
kernel void relax(global int* u) {
  if (INSIDE) u[ID] = u[ID - 1] + u[ID + 1];  // relax
}
kernel void publish(global int* word, global int* u) {
  if (ID == 0) word[0] = 7;
  barrier(CLK_GLOBAL_MEM_FENCE);
  u[ID] = word[0];  // publish
}
kernel void shift(global const int* from, global int* to) {
  if (INSIDE) to[ID] = from[ID + 1];  // shift
}
kernel void in_the_middle(global int* u) {
  if (ID >= 333 && ID < 336) u[ID] = u[ID + 1];  // in_the_middle
}
kernel void seidel(global int* u, global const int* other) {
  u[ID] += u[other[ID]];  // seidel
}

kernel void red_black(global int* u, int colour) {
  if (INSIDE && ID % 2 == colour) u[ID] = u[ID - 1] + u[ID + 1];
}
kernel void red_black_early(global int* u, int colour) {
  const int sum = u[max(ID - 1, 0)] + u[min(ID + 1, 1023)];
  u[ID] = INSIDE && ID % 2 == colour ? sum : u[ID];
}
kernel void coloured(global int* u, global const int* other, int colour) {
  if (ID % 2 == colour) u[ID] += u[other[ID]];
}
kernel void shortest(global int* u) { u[ID] = min(u[ID], u[5] + 7); }
kernel void running_sum(global int* u) {
  for (int k = 1; k < 8; ++k) u[8 * ID + k] += u[8 * ID + k - 1];
}
kernel void in_group(global int* u) {
  const int next = u[ID ^ 1];
  barrier(CLK_GLOBAL_MEM_FENCE);
  u[ID] = next;
}
kernel void pull(global body* all) {
  body own = all[ID];
  own.speed += all[(ID + 1) % 1024].place;
  all[ID] = own;
}
"""
START = """source "job.cl"
buffer int u[1024], word[1], other[1024]  buffer body bodies[1024]
"""
FILLS = "u[i in *] = i  other[i in *] = (i + 511) % 1024\n"
RACES = {
    "relax": "relax(u) over (1024)",
    "publish": "publish(word, u) over (1024) local (64)",
    "shift": "shift(u, u) over (1024)",
    "in_the_middle": "in_the_middle(u) over (1024)",
    "seidel": "seidel(u, other) over (1024)",
}
SEIDEL = "kernel seidel per item (i) { reads u[other[i]]  writes u[i] }\n"
COLOURED = "kernel coloured per item (i) { reads u[other[i]]  writes u[i] }\n"
RED_BLACK = "kernel red_black per item (i) { reads u[i-1..i+1]  writes u[i] }\n"


def test_each_race_keeps_its_launch_whole_and_is_named():
    launches = "\n".join(f'{FILLS} {text}  store u as "{name}"' for name, text in RACES.items())
    program = build_text(f"{START}{SEIDEL} run {{ {launches} }}", KERNELS)

    outcome = run(program, 3).succeeded()

    reasons = {entry["kernel"]: entry["why"] for entry in outcome.report["uncut"]}
    assert reasons.keys() == RACES.keys()
    for name, why in reasons.items():
        assert f"at job.cl:{line_with(KERNELS, f'// {name}')}, and another writes it" in why
    assert outcome.stderr.count("runs whole") == len(RACES)
    assert np.all(read_datasets("job.h5")["publish"] == 7)
    run(program, 2, "--strict").failed(2, "'relax' cannot be cut", "add 'races u'")
    assert run(program, 1, "--strict", "--quiet").succeeded().stderr == ""


def test_launches_that_only_look_like_races_stay_cut():
    spec = f"""{START}{RED_BLACK}{COLOURED} run {{
        {FILLS} red_black(u, 1) over (1024)  store u as "red_black"
        {FILLS} red_black_early(u, 1) over (1024)  store u as "early"
        {FILLS} coloured(u, other, 1) over (1024)  store u as "coloured"
        {FILLS} running_sum(u) over (128)  store u as "running"
        {FILLS} in_group(u) over (1024) local (2)  store u as "in_group"
        {FILLS} shortest(u) over (1024)  store u as "shortest"
        {FILLS} shift(u, other) over (1024)
        bodies[i in *] = {{i, 1}}  pull(bodies) over (1024)  store bodies
    }}
    kernel pull per item (i) {{ reads all[wrap(i + 1)]  writes all[i] }}"""

    run(build_text(spec, KERNELS), 3, "--strict").succeeded()

    found, i = read_datasets("job.h5"), np.arange(1024)
    for name in ["red_black", "early"]:
        assert np.array_equal(found[name], np.where((i % 2 == 1) & (i < 1023), 2 * i, i))
    assert np.array_equal(found["coloured"], np.where(i % 2 == 1, i + (i + 511) % 1024, i))
    assert np.array_equal(found["running"], i.reshape(-1, 8).cumsum(axis=1).ravel())
    assert np.array_equal(found["shortest"], np.minimum(i, 12))
    assert np.array_equal(found["in_group"], i ^ 1)
    assert np.array_equal(found["bodies"]["speed"], 1 + (i + 1) % 1024)


@pytest.mark.parametrize("clauses", ["", "reads u[i-1..i+1]  writes u[i]"])
def test_races_lets_it_be_cut_and_verified(clauses):
    Path("job.cl").write_text(KERNELS)
    Path("job.dcl").write_text(f"""{START}
        kernel relax per item (i) {{ {clauses}  races u }}
        run {{ {FILLS} relax(u) over (1024)  store u }}""")

    dcl("run", "job.dcl", "-n", 2, "--strict").succeeded()

    # The second rank starts from its neighbour's old value.
    assert read_datasets("job.h5")["u"][512] == 511 + 513
    assert "no fault" in dcl("verify", "job.dcl").succeeded().stderr


@pytest.mark.parametrize(
    ("clause", "phrase"),
    [
        ("races v", "has no pointer 'v'"),
        ("races u[i]", "names of pointers"),
        ("if i > 0 { races u }", "whole launch"),
    ],
)
def test_a_bad_races_clause_is_an_error(clause, phrase):
    Path("job.cl").write_text(KERNELS)
    Path("job.dcl").write_text(
        f"{START} kernel relax per item (i) {{ writes u[i]  {clause} }} run {{ relax(u) over (4) }}"
    )
    dcl("check", "job.dcl").failed(2, phrase)


def test_an_unchanged_program_gets_what_its_first_group_publishes():
    program = f"""
context = cl.create_some_context(interactive=False)
queue = cl.CommandQueue(context)
word, u = cl.Buffer(context, 0, 4), cl.Buffer(context, 0, 4096)
cl.Program(context, {KERNELS!r}).build().publish(queue, (1024,), (64,), word, u)
found = np.empty(1024, np.int32)
cl.enqueue_copy(queue, found, u)
print(set(found.tolist()))
"""
    outcome = executed(2, *script(program)).succeeded()
    assert outcome.stdout == "{7}\n"
    assert "reads word[0]" in outcome.report["uncut"][0]["why"]
