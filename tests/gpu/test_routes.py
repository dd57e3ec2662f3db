"""Every example, on any number of ranks and by each route, against the OpenCL back end."""

import pytest

from examples.support import catalogue
from harness import build, read_datasets, set_options
from tests.gpu.on_gpu import OPENCL, ROUTES, SINGLE, WORKERS, Way, assert_output_has, ways


@ways(SINGLE, WORKERS, *(Way(ranks, route) for route in ROUTES for ranks in (2, 3, 4)))
@pytest.mark.parametrize("name", [*catalogue.names(), *catalogue.cuda_names()])
def test_an_example_has_the_bits_of_the_opencl_back_end(once, name, way):
    example = catalogue.load(name)
    case = example.TEST_CASES["uneven"]

    def run_in(folder, how):
        options = [*set_options(case), "--input", f"{folder}/input.h5", "--output", "job.h5"]
        return how.run(build(catalogue.spec_of(name)), *options, "--strict").report

    def run_reference():
        catalogue.write_input(example, case, "input.h5")
        run_in(".", OPENCL)
        example.check(case, read_datasets("input.h5"), read_datasets("job.h5"))

    reference = once(name, run_reference)

    report = run_in(reference, way)

    assert_output_has(read_datasets(reference / "job.h5"), "job.h5")
    assert all(rank["busy_seconds"] > 0 for rank in report["per_rank"])
