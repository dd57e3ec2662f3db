"""An access that is sure to fall outside its buffer stops the job, and names its line."""

from pathlib import Path

import numpy as np
import pytest

from harness import build_text, read_datasets, run
from tests.exec.executing import executed, script
from tests.verify.verifying import line_with

KERNELS = """
#define ID get_global_id(0)
#define PAIR global const float* u, global float* v
typedef struct { float mass; int tag; } body;
kernel void unguarded(PAIR, int k) {
  v[ID + k] = u[ID];  // unguarded
}
kernel void partial(PAIR, int k) {
  if (get_local_id(0) == 0) v[get_group_id(0) + 993 + k] = u[0];  // partial
}
kernel void strided(PAIR, int k) {
  for (uint i = ID; i < 1000 + k; i += get_global_size(0))
    v[i] = 1;  // strided
}
kernel void before(PAIR, int k) {
  if (ID % 2 == 0 && ID < 500) v[(int)ID - k] = 1;  // before
}
kernel void counted(global int* counts, int k) {
  atomic_inc(counts + ID % (1000 + k));  // counted
}
kernel void field(global body* all, int k) {
  if (ID < 10) all[ID + k].tag = 1;  // field
}
kernel void gather(PAIR, global const int* at) {
  float sum = 0;
  for (int i = 0; i < 2; ++i) sum += u[at[ID / 2 * 2 + i]];  // gather
  v[ID] = sum;
}
kernel void place(PAIR, global const int* at) {
  if (ID < 500) v[2 * at[ID * 2] / 2] = u[ID];  // place
}
kernel void blur(PAIR, int n) {
  const int i = ID;
  const float west = u[i - 1], east = u[i + 1];
  if (i < n) v[i] = (i > 0 ? west : 0) + (i < n - 1 ? east : 0);
}
kernel void skip(PAIR, global const int* at, int n) {
  const float found = u[at[ID]];
  v[ID] = at[ID] < n ? found : -1;
}
"""
LAUNCHES = {
    "unguarded": ("unguarded(u, v, k) over (1000)", "writes v[1000]"),
    "partial": ("partial(u, v, k) groups (7) local (8)", "writes v[1000]"),
    "strided": ("strided(u, v, k) over (96)", "writes v[1000]"),
    "before": ("before(u, v, k) over (1024)", "writes v[-1]"),
    "counted": ("counted(at, k) over (4096)", "writes counts[1000]"),
    "field": ("field(bodies, k) over (64)", "writes all[10]"),
    "gather": ("at[999] += k  gather(u, v, at) over (1000)", "reads u[1000]"),
    "place": ("at[0] -= k  place(u, v, at) over (1000)", "writes v[-1]"),
}
START = """source "job.cl"
param int which  param int k
buffer float u[1000], v[1000]  buffer int at[1000]  buffer body bodies[10]
"""
SPEC = (
    START
    + "run {\n  u[i in *] = i  at[i in *] = i\n"
    + "".join(f"  if which == {i} {{ {text} }}\n" for i, (text, _) in enumerate(LAUNCHES.values()))
    + "  store v\n}\n"
)
WRITTEN = """
kernel unguarded per item (i) { reads u[i]  writes v[i + k] }
kernel gather per item (i) { reads u[at[i / 2 * 2]], u[at[i / 2 * 2 + 1]]  writes v[i] }
"""
pytestmark = pytest.mark.xdist_group("overruns")


def assert_stops(program, name, ranks):
    which = list(LAUNCHES).index(name)
    line = line_with(KERNELS, f"// {name}")
    outcome = run(program, ranks, "--set", f"which={which}", "--set", "k=1")
    outcome.failed(1, f"job.dcl:{6 + which}:", f"'{name}' {LAUNCHES[name][1]} at job.cl:{line},")
    assert not Path("job.h5").exists()


@pytest.mark.parametrize("name", LAUNCHES)
def test_one_element_too_far_is_an_error_and_the_last_is_none(name):
    program = build_text(SPEC, KERNELS)
    for ranks in (1, 2):
        assert_stops(program, name, ranks)
    run(program, 2, "--set", f"which={list(LAUNCHES).index(name)}", "--set", "k=0").succeeded()


@pytest.mark.parametrize(("name", "ranks"), [("unguarded", 2), ("gather", 1), ("gather", 3)])
def test_a_written_meta_function_hides_none(name, ranks):
    assert_stops(build_text(SPEC + WRITTEN, KERNELS), name, ranks)


def test_an_argument_is_checked_on_every_launch_though_the_plan_is_replayed():
    spec = f"""{START} kernel unguarded per item (i) {{ reads u[i]  scatters v[*] }}
        run {{ for t in 0..<200 {{ unguarded(u, v, t) over (900)  print "{{t}}" }} }}"""
    outcome = run(build_text(spec, KERNELS), 2, "--set", "which=0", "--set", "k=0")
    assert outcome.failed(1, "writes v[1000]").stdout.split()[-1] == "100"


@pytest.mark.parametrize("ranks", [1, 3])
def test_a_stray_read_whose_value_is_not_used_does_no_harm(ranks):
    spec = f"""{START} run {{
        u[i in *] = i  at[i in *] = i + 1
        blur(u, v, 1000) over (1000)  store v as "blurred"
        skip(u, v, at, 1000) over (1000)  store v as "skipped"
    }}"""
    run(build_text(spec, KERNELS), ranks, "--set", "which=0", "--set", "k=0").succeeded()
    found = read_datasets("job.h5")
    assert np.array_equal(found["blurred"], [1, *range(2, 1998, 2), 998])
    assert np.array_equal(found["skipped"], [*range(1, 1000), -1])


def test_an_unchanged_program_is_stopped_too():
    program = """
source = "kernel void part(global int* s) {\\n if (get_local_id(0) == 0) s[get_group_id(0)] = 1; }"
context = cl.create_some_context(interactive=False)
queue = cl.CommandQueue(context)
cl.Program(context, source).build().part(queue, (256,), (128,), cl.Buffer(context, 0, 4))
queue.finish()
"""
    outcome = executed(2, *script(program))
    assert outcome.code != 0
    assert "'part' writes s[1] at <program>:2, and that buffer has only 1 element" in outcome.stderr


def test_a_stray_index_whose_element_is_discarded_is_no_fault():
    discards = {
        "chosen": "select(0, a[j], j < 64)",
        "masked": "(j < 64) * a[j]",
        "prefetched": "0; int next = a[j], sum = 0;"
        "for (int k = 0; k < (j < 64 ? n : 0); ++k) { sum += next; next = a[k]; } b[i] = sum",
    }
    kernels = "".join(
        f"kernel void {name}(global const int* a, global const int* at, global int* b, int n) {{"
        f" const int i = get_global_id(0), j = at[i]; b[i] = {value}; }}"
        for name, value in discards.items()
    )
    launches = "".join(f'{name}(a, at, b, 1) over (64)  store b as "{name}"\n' for name in discards)
    spec = f"""source "job.cl"  buffer int a[64], at[64], b[64]
        run {{ a[i in *] = i  at[i in *] = i + 1  {launches} }}"""
    run(build_text(spec, kernels), 2).succeeded()
    for name, values in read_datasets("job.h5").items():
        assert values.tolist() == [*range(1, 64), 0], name
