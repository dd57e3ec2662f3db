"""Each example against its plain one-device program, and that program against NumPy."""

import functools
import re
import sys
from pathlib import Path

import numpy as np
import pytest
from matplotlib.figure import Figure
from matplotlib.image import imread

from examples.support import catalogue
from harness import (
    BUILD,
    DCL,
    ROOT,
    assert_same_bits,
    build,
    execute,
    read_datasets,
    run,
    set_options,
    sweep,
)

CASES = [
    pytest.param(name, case, marks=pytest.mark.xdist_group(name))
    for name in catalogue.names()
    for case in catalogue.load(name).TEST_CASES
]


@functools.cache
def plain_run(name, case):
    """The job options that give the case its input, that input, and the plain program's result."""
    example = catalogue.load(name)
    given = Path("input.h5").resolve()
    catalogue.write_input(example, example.TEST_CASES[case], given)
    options = [*set_options(example.TEST_CASES[case]), "--input", given]
    execute([BUILD / "examples" / f"{name}_plain", *options, "--output", "plain.h5"]).succeeded()
    return options, read_datasets(given), read_datasets("plain.h5")


@functools.cache
def spec_run(name, case, ranks):
    """The report and the result."""
    options, _, _ = plain_run(name, case)
    program = build(catalogue.spec_of(name), **catalogue.load(name).TEST_CASES[case])
    outcome = run(program, ranks, *options, "--strict", "--output", "result.h5").succeeded()
    return outcome.report, read_datasets("result.h5")


@pytest.mark.parametrize(("name", "case"), CASES)
def test_the_plain_program_agrees_with_numpy(name, case):
    example = catalogue.load(name)
    _, given, result = plain_run(name, case)
    example.check(example.TEST_CASES[case], given, result)


@pytest.mark.parametrize(("name", "case"), CASES)
def test_the_result_can_be_drawn(name, case):
    _, given, result = plain_run(name, case)
    figure = Figure()
    catalogue.load(name).draw(figure, given, result)
    assert any(axes.has_data() for axes in figure.axes)


@pytest.mark.parametrize(("name", "case"), CASES)
def test_the_spec_gives_the_result_of_the_plain_program(name, case):
    _, _, expected = plain_run(name, case)
    tolerances = catalogue.tolerances(catalogue.load(name))

    report, result = spec_run(name, case, 1)

    # These forms are slow, and no example needs them.
    assert not [v for v in report["variants"] if re.search("lock step|miscompile", v["why"])]
    assert result.keys() == expected.keys()
    for dataset, values in expected.items():
        if dataset in tolerances:
            slack = tolerances[dataset] * abs(values).max()
            np.testing.assert_allclose(result[dataset], values, rtol=0, atol=slack)
        else:
            assert_same_bits(result[dataset], values)


@pytest.mark.parametrize("ranks", sweep([3], [2, 4, 7]))
@pytest.mark.parametrize(("name", "case"), CASES)
def test_any_number_of_ranks_gives_the_bits_of_one(name, case, ranks):
    _, expected = spec_run(name, case, 1)

    report, result = spec_run(name, case, ranks)

    assert report["ranks"] == ranks
    assert result.keys() == expected.keys()
    for dataset, values in expected.items():
        assert_same_bits(result[dataset], values)
    # A tiny case has fewer work-groups than there are ranks.
    if case != "tiny":
        assert all(rank["busy_seconds"] > 0 for rank in report["per_rank"])


def test_the_example_runner_leaves_a_result_and_a_picture():
    options, _, expected = plain_run("heat", "uneven")
    runner = [sys.executable, "-m", "examples.support.run", DCL]
    command = [*runner, "heat", "-n", 2, *options, "--output", "plate.h5"]

    execute(command, env={"PYTHONPATH": str(ROOT)}).succeeded()

    assert_same_bits(read_datasets("plate.h5")["u"], expected["u"])
    assert imread("plate.png").std() > 0.1
