"""What every test gets, and which tests each of the three lengths of run takes."""

from pathlib import Path

import pytest

pytest.register_assert_rewrite("harness")
pytest_plugins = ["two_hosts"]

GPU_TESTS = Path(__file__).resolve().with_name("gpu")


def pytest_addoption(parser):
    parser.addoption("--quick", action="store_true", help="one case of each test that is not slow")
    parser.addoption("--all", action="store_true", help="the exhaustive tests too")


def pytest_itemcollected(item):
    if item.path.is_relative_to(GPU_TESTS):
        item.add_marker("gpu")


def asks_for_gpu(config):
    paths = (config.invocation_params.dir / word.partition("::")[0] for word in config.args)
    is_named = any(path.resolve().is_relative_to(GPU_TESTS) for path in paths)
    return is_named or config.getoption("markexpr") == "gpu"


def pytest_collection_modifyitems(config, items):
    left_out = [] if asks_for_gpu(config) else ["gpu"]
    left_out += [] if config.getoption("--all") else ["exhaustive"]
    kept = [item for item in items if not any(map(item.get_closest_marker, left_out))]
    if config.getoption("--quick") and not config.getoption("--all"):
        first_cases = {(item.path, item.originalname): item for item in reversed(kept)}
        chosen = {item for item in first_cases.values() if not item.get_closest_marker("slow")}
        kept = [item for item in kept if item in chosen]
    config.hook.pytest_deselected(items=list(set(items) - set(kept)))
    items[:] = kept


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
