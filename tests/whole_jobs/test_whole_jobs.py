"""A few of the random whole jobs. `python3 -m tests.whole_jobs.jobs` runs any number."""

import pytest

from harness import sweep
from tests.whole_jobs.jobs import check_job


# Job 23 has a large scatter before a stencil, and fails if a halo leaves before it is written.
@pytest.mark.xdist_group("whole jobs")
@pytest.mark.parametrize("number", sweep(range(20, 25), range(20)))
def test_a_random_job_gives_the_bits_of_its_kernels_run_plainly(number):
    check_job(number)


@pytest.mark.xdist_group("false jobs")
@pytest.mark.parametrize("number", sweep([0, 1, 5, 6], range(10, 100, 5)))
def test_a_random_job_with_false_clauses_gives_those_bits_or_stops(number):
    check_job(number, is_false=True)
