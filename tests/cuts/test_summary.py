"""The summary names what one rank does alone, and a rank that holds far more than its share."""

from tests.cuts.cutting import hosted

ONE_GROUP = """kernel void bump(global int* a, int n) {
  for (int i = ID; i < n; i += get_local_size(0)) a[i] += i; }"""
BUMP = """
a = buffer_of(np.ones({n}, i32))
program.bump(queue, (64,), (64,), a, i32({n}))
check(read(a), 1 + np.arange({n}))"""


def test_a_heavy_launch_of_one_group_is_named_and_a_light_one_is_not():
    (launch,) = hosted(ONE_GROUP, BUMP.format(n=1 << 20)).succeeded().report["uncut"]
    assert (launch["kernel"], launch["why"]) == ("bump", "its launch has only one work-group")
    assert hosted(ONE_GROUP, BUMP.format(n=1 << 20), "--strict").code != 0
    hosted(ONE_GROUP, BUMP.format(n=1 << 10), "--strict").succeeded()


def test_a_rank_that_holds_a_whole_table_is_named_with_the_cause():
    kernels = """kernel void look_up(global int* out, global const int* table, int n) {
      out[ID] = table[(int)(n * fabs(sin((float)ID))) % n]; }"""
    host = """
    out = cl.Buffer(context, 0, 4 * 6144)
    program.look_up(queue, (6144,), (64,), out, buffer_of(np.full(1 << 23, 7, i32)), i32(1 << 23))
    check(read(out), 7)"""
    outcome = hosted(kernels, host).succeeded()
    cause = "32.0 MiB was of 'table', which has 32.0 MiB: one part of 'look_up' may touch"
    assert cause in outcome.stderr
    assert all(cause in rank["memory_excess"] for rank in outcome.report["per_rank"])


def test_the_summary_says_how_many_of_a_kernels_launches_ran_whole():
    kernels = """kernel void bump(global int* a, int n) {
      for (int i = ID; i < n; i += get_global_size(0)) a[i] += 1; }"""
    host = """
    a, bump = buffer_of(np.zeros(1 << 20, i32)), program.bump
    for groups in [48, 1, 48]:
        bump(queue, (groups * 64,), (64,), a, i32(1 << 20))
    check(read(a), 3)"""
    said = hosted(kernels, host).succeeded().stderr
    assert "'bump' ran whole on one device in 1 of its 3 launches, because" in said
