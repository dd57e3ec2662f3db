"""What the examples' pages promise beyond their results, and the benchmarks' own arithmetic."""

import json
import sys
from pathlib import Path

import pytest

from bench.examples.one_gpu import agreement
from bench.examples.running import Job
from bench.examples.scaling import figures_from
from bench.examples.sizes import SIZES
from examples.support import catalogue
from harness import (
    ROOT,
    assert_same_bits,
    build,
    execute,
    read_datasets,
    run,
    set_options,
    write_datasets,
)


def run_example(name, ranks, **changes):
    """Runs its test case with these changes, and returns the report and the result."""
    example = catalogue.load(name)
    case = example.TEST_CASES["uneven"]
    catalogue.write_input(example, {**case, **changes}, Path("input.h5"))
    options = [*set_options({**case, **changes}), "--input", "input.h5", "--output", "result.h5"]
    program = build(catalogue.spec_of(name), **case)
    outcome = run(program, ranks, *options, "--strict", "--fixed-plan").succeeded()
    return outcome.report, read_datasets("result.h5")


def bytes_for_one_more(name, ranks, parameter, **changes):
    few, more = (run_example(name, ranks, **changes, **{parameter: n})[0] for n in (4, 5))
    return more["bytes_sent"] - few["bytes_sent"]


@pytest.mark.xdist_group("lbm")
def test_only_five_populations_cross_each_face_of_a_slab_of_fluid():
    faces, cells_in_a_face = 2 * 3, 23 * 23
    sent = bytes_for_one_more("lbm", 3, "steps", nx=23, ny=23, nz=23)
    assert sent == faces * 5 * cells_in_a_face * 4


@pytest.mark.xdist_group("cg")
def test_a_sparse_product_receives_only_the_elements_that_its_rows_name():
    cuts, cells_in_a_row = 2, 41
    assert bytes_for_one_more("cg", 3, "most_iterations") == cuts * 2 * cells_in_a_row * 8


@pytest.mark.xdist_group("mandelbrot")
def test_interleaving_the_rows_does_not_change_the_mandelbrot_set():
    _, interleaved = run_example("mandelbrot", 3)
    _, in_order = run_example("mandelbrot", 3, bands=1)
    assert_same_bits(interleaved["counts"], in_order["counts"])


def test_every_example_has_sizes_for_the_benchmarks():
    assert list(SIZES) == catalogue.names()


def test_the_limit_is_the_rate_of_the_independent_copies():
    ranks = [{"busy_seconds": seconds} for seconds in (2, 2, 1, 3)]
    runs = {1: [{"seconds": 8}], 4: [{"seconds": 4, "bytes_sent": 1e9, "per_rank": ranks}]}
    copies = {"free": [{"seconds": 0.8}], "in step": [{"seconds": 1}]}

    # Four sixteenths in 0.8 s is the whole job in 3.2 s.
    figures = figures_from(runs, copies, small_work=1 / 16)

    assert figures["speed_up"] == {1: 1, 4: 2}
    assert figures["limit"] == pytest.approx(2.5)
    assert figures["of_limit"] == {"free": [pytest.approx(0.8)], "in step": [1]}
    assert (figures["busy_ns_per_byte"], figures["busiest"]) == pytest.approx((8, 1.5))


@pytest.mark.parametrize(
    ("strike", "price", "verdict"),
    [
        (1.0, 1.0, "same bits"),
        (1.0, 1 + 1e-15, "within tolerance"),
        (1.0, float("nan"), "price DIFFERS"),
        (1 + 1e-15, 1.0, "strike DIFFERS"),
    ],
)
def test_the_comparison_with_a_plain_program_notices_other_results(strike, price, verdict):
    write_datasets("plain.h5", strike=[1.0], price=[1.0])
    write_datasets("dcl.h5", strike=[strike], price=[price])
    assert agreement("monte_carlo", Job(Path(), {}, Path(), 1)) == verdict


def test_a_benchmark_goes_on_after_an_example_fails():
    command = [sys.executable, "-m", "bench.examples.scaling", "missing", "lu", "bitonic"]

    outcome = execute([*command, "--ranks", 1, "--scratch", "."], env={"PYTHONPATH": str(ROOT)})

    assert (outcome.code, outcome.stdout.count("failed")) == (1, 2), outcome.stderr
    assert list(json.loads(Path("scaling.json").read_text())) == ["lu", "bitonic"]
