import pytest

from soak import soak


@pytest.mark.exhaustive
def test_ten_jobs_whose_ranks_are_killed_end_with_the_bits_of_an_unbroken_run(tmp_path):
    counts = soak(1, range(10), tmp_path)

    assert counts["failed"] == 0
    assert counts["kills while a checkpoint was unfinished"] > 0
    assert counts["trials whose last run resumed"] > 0
