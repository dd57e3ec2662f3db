import shutil
from pathlib import Path

import pytest

from harness import write_datasets
from tests.slurm.chain import START
from tests.slurm.cluster import Cluster


@pytest.fixture
def cluster(tmp_path, tmp_path_factory):
    """An empty queue. The test's folder has chain.dcl, and its input in start.h5."""
    for name in ("chain.dcl", "chain.cl"):
        shutil.copy(Path(__file__).parent / name, tmp_path)
    write_datasets(tmp_path / "start.h5", u=START)
    made = Cluster(tmp_path_factory.mktemp("queue"))
    yield made
    made.close()
