"""The examples pass, and fail once a clause loses an element that is touched.

With DCL_ALL_NARROWINGS=1 every narrowing is tried, and otherwise a seeded few.
"""

import os
import random
import re
import shutil
from pathlib import Path

import pytest

from examples.support import catalogue
from harness import dcl, read_datasets, set_options
from tests.verify.narrowing import narrowings
from tests.verify.verifying import faults_of

NAMES = catalogue.names() + catalogue.cuda_names()

# Those that drop nothing which is touched.
HARMLESS = {
    # Each row has its diagonal, so p[columns[k]] has it too.
    ("cg", "multiply: p[row] 0 only"),
    # It counts the lost neutrons, of which the example's check allows none.
    ("shielding", "shoot: fates[*] 0 last"),
}

NARROWINGS = [
    pytest.param(name, one, id=f"{name} {one.name}", marks=pytest.mark.xdist_group(name))
    for name in NAMES
    for one in narrowings(catalogue.spec_of(name))
]
if not os.environ.get("DCL_ALL_NARROWINGS"):
    NARROWINGS = random.Random(1).sample(NARROWINGS, 4)


def first_case(name):
    example = catalogue.load(name)
    parameters = next(iter(example.TEST_CASES.values()))
    catalogue.write_input(example, parameters, Path("input.h5"))
    return example, parameters, [*set_options(parameters), "--input", "input.h5"]


@pytest.mark.parametrize(
    "name", [pytest.param(name, marks=pytest.mark.xdist_group(name)) for name in NAMES]
)
def test_an_example_passes_and_its_checked_kernels_compute_its_result(name):
    example, parameters, options = first_case(name)
    outcome = dcl("verify", catalogue.spec_of(name), *options, "--output", "result.h5")
    assert "verify found no fault" in outcome.succeeded().stderr
    example.check(parameters, read_datasets("input.h5"), read_datasets("result.h5"))


@pytest.mark.parametrize(("name", "narrowing"), NARROWINGS)
@pytest.mark.slow
def test_a_clause_that_has_lost_an_element_is_caught_and_mended(name, narrowing):
    _, _, options = first_case(name)
    shutil.copytree(catalogue.FOLDER / name, "job")
    Path("job/narrow.dcl").write_text(narrowing.text)
    found = faults_of(dcl("verify", "job/narrow.dcl", *options))
    expected = set() if (name, narrowing.name) in HARMLESS else {narrowing.kernel}
    assert {fault.kernel.rpartition("::")[2] for fault in found} == expected
    for fault in found[:1]:
        correction = fault.rest.split("write:\n")[1]
        heading = re.search(rf"^kernel {re.escape(narrowing.kernel)} .*\n", narrowing.text, re.M)
        mended = narrowing.text.replace(heading[0], heading[0] + correction)
        Path("job/mended.dcl").write_text(mended)
        assert faults_of(dcl("verify", "job/mended.dcl", *options)) == []
