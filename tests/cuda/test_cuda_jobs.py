"""Jobs with .cu and .ptx sources, from the spec to the result."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from matplotlib.figure import Figure

from examples.support import catalogue
from harness import assert_same_bits, dcl, read_datasets, run, set_options, write_datasets
from tests.cuda.either_compiler import CLANG, NVCC, SPECS, needs_nvcc, with_each_compiler

N = 24
PARTICLE = np.dtype(
    [("position", "f4", 3), ("is_fixed", "u1"), ("mass", "f8"), ("trail", "f4", (2, 3))]
)


@with_each_compiler
@pytest.mark.slow
def test_kernels_keep_their_names_and_parameters_their_types(compiler):
    particles = np.zeros(N, PARTICLE)
    particles["position"] = np.arange(3 * N).reshape(N, 3)
    particles["is_fixed"] = np.arange(N) % 2
    particles["mass"] = np.arange(N)
    velocity = np.arange(3 * N, dtype="f4").reshape(N, 3) / 4
    write_datasets("input.h5", particles=particles, velocity=velocity)
    dcl("build", SPECS / "kinds.dcl", "-o", "kinds", env=compiler).succeeded()
    options = ["--input", "input.h5", "--fixed-plan", "--trace", "trace.json"]

    outcome = run(Path("kinds").resolve(), 3, *options).succeeded()

    result = read_datasets("kinds.h5")
    assert list(result["names"]) == [-1023] * N
    assert list(result["values"]) == [1, -3, 65535, 1, 2, -(2**40), 2**41, 0.5, 1, 3, 5, 1.5]
    particles["trail"][:, 1] = particles["position"]
    particles["position"][::2, 2] += velocity[::2, 2]
    particles["mass"] += 1100
    for field in PARTICLE.names:
        assert_same_bits(result["particles"][field], particles[field])
    assert_same_bits(result["velocity"], velocity)
    i = np.arange(N)
    np.testing.assert_array_equal(result["product"], np.outer(100 + i, i))
    np.testing.assert_array_equal(result["out"], 2 * (i ^ 3) + 10 * (i % 3 + 1))
    assert (list(result["counter"]), list(result["both"])) == ([N], [21])
    for text in (json.dumps(outcome.report), Path("trace.json").read_text()):
        assert '"physics::step"' in text and '"physics::add<int, 128u>"' in text
        assert "cuda_" not in text

    # Neither size is known until the program starts.
    run(Path("kinds").resolve(), 3, *options, "--set", "width=12").failed(1, "at most 8 threads")
    run(Path("kinds").resolve(), 1, *options, "--set", "entries=3").failed(2, "have 4 elements")


def test_a_bare_ptx_kernel_takes_what_its_instructions_allow():
    shutil.copy(SPECS / "bare.ptx", "bare.ptx")
    Path("job.dcl").write_text("""
        source "bare.ptx" with scale = three
        param long bits = 0xF0000000
        buffer int a[24], b[24], table[24], index[24], three[1]
        buffer float filled[24]
        kernel gather<int, 4> per item (i) {
          overwrites arg0[i]
          reads arg1[arg2[i]]
          unused arg3
        }
        kernel fill per group (g) { overwrites arg0.at8[g] }
        run {
          three[0] = 3
          table[i in 0..<24] = 100 + i
          index[i in 0..<24] = 23 - i
          grid::gather(a, table, index, table, bits) groups (6)
          gather(b, table, index, 0, -(1 << 31)) groups (6)
          fill({-2, filled, 0.5}) groups (24) local (1)
          store a  store b  store filled
        }""")

    dcl("run", "job.dcl", "-n", 3, "--strict").succeeded()

    result = read_datasets("job.h5")
    np.testing.assert_array_equal(result["a"], 3 * (123 - np.arange(24)) + 15)
    np.testing.assert_array_equal(result["b"], 3 * (123 - np.arange(24)) + 8)
    assert list(result["filled"]) == [-1.5] * 24
    dcl("run", "job.dcl", "--set", f"bits={2**32}").failed(2, "'arg4'")


def example_results(name, compiler, *ranks):
    """The results of its test case, each checked against NumPy."""
    example = catalogue.load(name)
    case = example.TEST_CASES["uneven"]
    catalogue.write_input(example, case, Path("input.h5"))
    dcl("build", catalogue.spec_of(name), "-o", name, env=compiler).succeeded()
    options = [*set_options(case), "--input", "input.h5", "--strict"]
    for count in ranks:
        report = run(Path(name).resolve(), count, *options).succeeded().report
        assert all(rank["busy_seconds"] > 0 for rank in report["per_rank"])
        result = read_datasets(f"{name}.h5")
        example.check(case, read_datasets("input.h5"), result)
        yield result


@pytest.mark.parametrize("name", catalogue.cuda_names())
@pytest.mark.slow
def test_an_example_has_the_same_bits_on_one_rank_and_three(name):
    one, three = example_results(name, CLANG, 1, 3)
    for dataset, values in one.items():
        assert_same_bits(three[dataset], values)
    figure = Figure()
    catalogue.load(name).draw(figure, read_datasets("input.h5"), one)
    assert any(axes.has_data() for axes in figure.axes)


@needs_nvcc
@pytest.mark.parametrize("name", catalogue.cuda_names())
def test_an_example_is_right_with_nvcc_too(name):
    assert len(list(example_results(name, {"DCL_NVCC": NVCC}, 3))) == 1
