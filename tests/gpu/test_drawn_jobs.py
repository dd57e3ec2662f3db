"""Random whole jobs, against their kernels run plainly through OpenCL."""

import multiprocessing
import os
from concurrent.futures import ProcessPoolExecutor

import pytest

from harness import build_text, read_datasets, set_options, write_datasets
from tests.gpu.on_gpu import DEVICES, ROUTES, SINGLE, WORKERS, Way, assert_output_has
from tests.whole_jobs.jobs import JOBS_OF_SPEC, draw_job, run_plainly
from tests.whole_jobs.kernels import SOURCE

# Ranks that share a GPU take turns, so each of their steps is slow.
MOST_STEPS = 60


def short_job(number):
    job = draw_job(number, "gpu", is_false=False)
    job.values["steps"] = min(job.values["steps"], MOST_STEPS)
    return job


def write_reference(number):
    write_datasets("expected.h5", **run_plainly(number, short_job(number), DEVICES))


def write_reference_apart(number):
    """A context in the tests' own process would hold the GPU's memory to their end."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("fork")) as pool:
        pool.submit(write_reference, number).result()


def cases():
    """Each job meets every route, and every number of ranks from 1 to 4."""
    for number in range(int(os.environ.get("DCL_TEST_JOBS", JOBS_OF_SPEC))):
        several = [Way(2 + (number + at) % 3, route) for at, route in enumerate(ROUTES)]
        for way in [SINGLE, *several, *([WORKERS] if number % 4 == 0 else [])]:
            yield pytest.param(number, way, id=f"job{number}-{way}")


@pytest.mark.parametrize(("number", "way"), list(cases()))
def test_a_random_job_gives_the_bits_of_its_kernels_run_plainly(once, number, way):
    job = short_job(number)
    reference = once(f"job{number}", lambda: write_reference_apart(number))
    once(f"spec{number // JOBS_OF_SPEC}", lambda: build_text(job.spec.text, SOURCE))
    options = [*set_options(job.values), "--input", reference / "in.h5", "--strict"]

    way.run(build_text(job.spec.text, SOURCE), *options, env=job.environment)

    assert_output_has(read_datasets(reference / "expected.h5"))
    os.remove("job.h5")
