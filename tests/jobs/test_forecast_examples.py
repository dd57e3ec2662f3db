"""Each example's forecast against its run. The programs and inputs are those of test_examples."""

import json

import pytest

from examples.support import catalogue
from harness import build, execute, run
from test_examples import CASES, plain_run

DEPEND_ON_DATA = {"bfs", "cg", "hash_search"}
# Its sums steer nothing, but a forecast cannot see that.
READ_VALUES = {"monte_carlo"}
RANKS = 5


@pytest.mark.parametrize(("name", "case"), CASES)
def test_a_fixed_plan_is_forecast_exactly_or_called_an_estimate(name, case):
    options = [*plain_run(name, case)[0], "--fixed-plan"]
    program = build(catalogue.spec_of(name), **catalogue.load(name).TEST_CASES[case])
    report = run(program, RANKS, *options).succeeded().report
    with open("costs.json", "w") as costs:
        json.dump(report, costs)

    asked = [program, *options, "--plan", RANKS, "--costs", "costs.json", "--json"]
    forecast = json.loads(execute(asked).succeeded().stdout)

    assert forecast["exact"] == (name not in DEPEND_ON_DATA | READ_VALUES)
    assert bool(forecast["estimate_because"]) != forecast["exact"]
    assert forecast["launches"] == report["launches"]
    by_clause = [one["bytes_sent"] for site in forecast["per_launch"] for one in site["clauses"]]
    assert sum(by_clause) == forecast["bytes_sent"]
    if name in DEPEND_ON_DATA:
        assert forecast["bytes_sent"] == pytest.approx(report["bytes_sent"], rel=0.1)
        return
    assert forecast["bytes_sent"] == report["bytes_sent"]
    for predicted, measured in zip(forecast["per_rank"], report["per_rank"], strict=True):
        for key in ("peak_device_bytes", "bytes_sent", "messages_sent", "sent_to"):
            assert predicted[key] == measured[key], key
