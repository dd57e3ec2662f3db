"""An example whose meta-function has lost an element gives the bits that it gave before, or stops.

With DCL_ALL_NARROWINGS=1 every narrowing is tried, and otherwise a seeded few.
"""

import functools
import os
import random
import shutil
from pathlib import Path

import pytest

from examples.support import catalogue
from harness import assert_same_bits, build, dcl, read_datasets, run, set_options
from tests.verify.narrowing import narrowings

NAMES = catalogue.names() + catalogue.cuda_names()
NARROWINGS = [
    pytest.param(name, one, id=f"{name} {one.name}", marks=pytest.mark.xdist_group(name))
    for name in NAMES
    for one in narrowings(catalogue.spec_of(name))
]
if not os.environ.get("DCL_ALL_NARROWINGS"):
    NARROWINGS = random.Random(2).sample(NARROWINGS, 4)


def first_case(name):
    example = catalogue.load(name)
    parameters = next(iter(example.TEST_CASES.values()))
    catalogue.write_input(example, parameters, Path("input.h5"))
    return [*set_options(parameters), "--input", "input.h5", "--output", "result.h5"]


@functools.cache
def on_one_device(name):
    run(build(catalogue.spec_of(name)), 1, *first_case(name), "--fixed-plan").succeeded()
    return read_datasets("result.h5")


@pytest.mark.parametrize("name", NAMES)
def test_an_example_needs_no_guard(name):
    assert "guarded" not in dcl("check", catalogue.spec_of(name)).succeeded().stdout


@pytest.mark.parametrize(("name", "narrowing"), NARROWINGS)
@pytest.mark.slow
def test_a_narrowed_example_is_right_or_stops(name, narrowing, record_property):
    expected = on_one_device(name)
    shutil.copytree(catalogue.FOLDER / name, "job")
    Path("job/narrow.dcl").write_text(narrowing.text)
    for ranks in (2, 4):
        outcome = run(build("job/narrow.dcl"), ranks, *first_case(name))
        record_property("exit code", outcome.code)
        if outcome.code != 0:
            outcome.failed(1, "and no clause")
            continue
        result = read_datasets("result.h5")
        assert result.keys() == expected.keys()
        for dataset, values in expected.items():
            assert_same_bits(result[dataset], values)
