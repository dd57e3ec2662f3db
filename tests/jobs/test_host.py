"""A plan inside a program of the user's own."""

from pathlib import Path

import numpy as np
import pytest

from harness import BUILD, dcl, mpirun

KERNELS = """
kernel void mirror(global const int* from, global int* to, int n) {
  to[get_global_id(0)] = 2 * from[n - 1 - get_global_id(0)] + 1;
}
"""
SPEC = """source "job.cl"
param int n = 64
buffer int a[n], b[n], c[n]
run {
  load a
  for step in 0..<3 {
    mirror(a, b, n) over (n)
    swap a, b
    background share 1 {
      for pass in 0..<200 { mirror(a, c, n) over (n); require sum(c) > 0, "no" }
    }
  }
}
"""
SOURCE = Path(__file__).with_name("host_program.cpp")
pytestmark = pytest.mark.xdist_group("host")


@pytest.fixture(scope="module")
def program(tmp_path_factory):
    folder = tmp_path_factory.mktemp("a host")
    (folder / "job.cl").write_text(KERNELS)
    (folder / "job.dcl").write_text(SPEC)
    dcl("build", folder / "job.dcl", "--host", SOURCE, "-o", folder / "host").succeeded()
    return folder / "host"


def coupled(n):
    a, firsts = np.arange(n), []
    for _ in range(3):
        a = 2 * a[::-1] + 1
        firsts.append(a[0])
        a[0] += 1000
    return f"{n}: " + " ".join(map(str, [a @ np.arange(n), *firsts, *(2 * a[::-1] + 1)]))


@pytest.mark.slow
def test_it_feeds_and_reads_between_launches_on_any_communicator_and_more_than_once(program):
    printed = mpirun(4, program, "couple").succeeded().stdout

    assert sorted(printed.splitlines()) == [coupled(n) for n in (100, 200, 300)]


@pytest.mark.parametrize(
    ("how", "phrase"),
    [("parameter", "'m'"), ("kernel", "no such kernel"), ("checkpoint", "takes no --checkpoint")],
)
def test_a_job_that_cannot_start_throws_on_every_rank(program, how, phrase):
    printed = mpirun(2, program, how).succeeded().stdout

    assert printed.count("caught") == printed.count(phrase) == 2


@pytest.mark.parametrize(
    ("how", "code", "phrase"),
    [
        ("type", 2, "reals of 4 bytes for 'a', whose elements are int"),
        ("name", 2, "Did you mean 'a'?"),
        ("range", 2, "2 elements from 63 of 'a', which has 64"),
        ("overlap", 2, "write element 1 of 'a'"),
        ("throw", 1, "out of film"),
        ("throw-int", 1, "threw an exception"),
    ],
)
def test_a_fault_in_a_callback_ends_every_rank(program, how, code, phrase):
    mpirun(2, program, how).failed(code, phrase, "job.dcl:5:")


def test_a_plan_needs_a_name_that_cpp_allows(program):
    spec = program.with_name("job.dcl")

    assert "dcl::compiled_plan mine()" in dcl("compile", spec, "--name", "mine").succeeded().stdout
    dcl("compile", spec, "--name", "a(); int b").failed(2, "cannot be called")


def test_the_filter_of_the_suite_learns_its_echo_with_the_same_bits_on_any_ranks():
    sizes = ("--set", "taps=4", "--set", "block=512", "--quiet")
    printed = {mpirun(n, BUILD / "bench" / "fir", *sizes).succeeded().stdout for n in (1, 3)}

    assert len(printed) == 1
    assert np.allclose([float(word) for word in printed.pop().split()], [1, 0.5], atol=1e-4)
