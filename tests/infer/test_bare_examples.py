"""The examples with their meta-functions deleted."""

import pytest

from examples.support import catalogue
from harness import assert_same_bits, dcl
from tests.infer.bare_examples import NAMES, written_and_inferred


@pytest.mark.parametrize(
    "name", [pytest.param(name, marks=pytest.mark.xdist_group(name)) for name in NAMES]
)
def test_an_example_needs_no_meta_functions(name):
    written, inferred = written_and_inferred(name)

    assert inferred.result.keys() == written.result.keys()
    for dataset, values in written.result.items():
        assert_same_bits(inferred.result[dataset], values)
    assert inferred.is_cut
    assert inferred.bytes_sent <= 1.1 * written.bytes_sent


@pytest.mark.parametrize("name", NAMES)
def test_check_has_no_doubt_about_an_example(name):
    assert dcl("check", catalogue.spec_of(name)).succeeded().stderr == ""
