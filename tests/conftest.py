"""What every test gets, and which tests each of the three lengths of run takes."""

import pytest

pytest.register_assert_rewrite("harness")
pytest_plugins = ["two_hosts"]


def pytest_addoption(parser):
    parser.addoption("--quick", action="store_true", help="one case of each test that is not slow")
    parser.addoption("--all", action="store_true", help="the exhaustive tests too")


def pytest_collection_modifyitems(config, items):
    if config.getoption("--all"):
        return
    kept = [item for item in items if not item.get_closest_marker("exhaustive")]
    if config.getoption("--quick"):
        first_cases = {(item.path, item.originalname): item for item in reversed(kept)}
        chosen = {item for item in first_cases.values() if not item.get_closest_marker("slow")}
        kept = [item for item in kept if item in chosen]
    config.hook.pytest_deselected(items=list(set(items) - set(kept)))
    items[:] = kept


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
