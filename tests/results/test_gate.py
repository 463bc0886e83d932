import pytest
from junitparser import JUnitXml

from corpus.task import Statement
from results.errors import BadResults
from results.reports.gate import Rules, gate
from tests.results.benches import Agent


def failed(bench, baseline=1, **rules):
    with bench.bench.results() as database:
        ((latest,),) = database.tuples("select max(id) from runs")
    result = gate(bench.scores(latest), baseline and bench.scores(baseline), Rules(**rules))
    return [check.name for check in result.checks if not check.passed]


def test_a_changed_agent_is_held_against_its_earlier_self(bench, tmp_path):
    bench.run({Agent("a|<b>", "x", model="old"): "PPPF"})
    bench.run({Agent("a|<b>", "x", model="new"): "PFPP"})
    summary, xml = tmp_path / "ci" / "gate.md", tmp_path / "gate.xml"
    result = bench.cli.json("gate", "2", "--baseline", "1", "--markdown", summary, "--junit", xml, code=1)
    assert [(each["task"], each["change"]) for each in result["changes"]] == [
        ("task-2", "regressed"),
        ("task-4", "improved"),
    ]
    assert "| regressed | a\\|\\<b\\>@" in summary.read_text()
    cases = {case.name: case.is_passed for suite in JUnitXml.fromfile(str(xml)) for case in suite}
    assert [name for name, passed in cases.items() if not passed] == ["regressions", "task-2"]

    bench.cli.variables["FIXMILL_GATE_MAX_REGRESSIONS"] = "1"
    assert "Run 2 passes" in bench.cli("gate", "--baseline", "previous", "--junit", xml).stdout
    assert JUnitXml.fromfile(str(xml)).failures == 0


def test_a_tolerance_forgives_one_round_in_three(bench):
    bench.run({"a": "PPP PPP"})
    bench.run({"a": "PPF PPP"})
    assert (failed(bench), failed(bench, tolerance=1 / 3)) == (["regressions"], [])


@pytest.mark.parametrize("later", [{"a": "PE"}, {"a": "PS"}, {"a": "P"}, {"b": "PF"}])
def test_what_the_baseline_scored_must_still_be_measured(bench, later):
    bench.run({"a": "PF"})
    bench.run(later)
    assert failed(bench, max_regressions=9) == ["measured"]


def test_an_exclusion_or_a_changed_task_hides_no_regression(bench):
    bench.run({"a": "PPP"})
    bench.change_task(1, statement=Statement(text="Another statement", origin="edited"))
    bench.run({"a": "FFF"})
    bench.exclude(5)
    bench.change_task(3, proof=None)
    assert (failed(bench, max_missing=2), failed(bench, max_missing=3)) == (["measured"], [])


def test_a_withdrawn_task_that_the_baseline_never_scored_is_not_missed(bench):
    bench.run({"a": "PE"})
    bench.change_task(2, proof=None)
    bench.run({"a": "P"})
    assert failed(bench) == []


def test_namesakes_are_paired_by_model_and_never_guessed(bench):
    bench.run({Agent("a", "x", model="big"): "PP", Agent("a", "x", model="small"): "FF"})
    bench.run({Agent("a", "y", model="big"): "PP", Agent("a", "y", model="small"): "FF"})
    assert failed(bench) == []
    bench.run({Agent("a", "z", model="big"): "PP"})
    assert failed(bench) == ["measured"]
    bench.run({Agent("a", "z", model="one"): "PP", Agent("a", "z", model="other"): "PP"})
    with pytest.raises(BadResults, match="Choose with --agent"):
        failed(bench)


@pytest.mark.parametrize(
    ("rules", "checks"),
    [
        ({"min_rate": 2 / 3, "min_coverage": 0.75, "max_cost": 1, "max_cost_per_attempt": 0.25}, []),
        ({"min_rate": 0.67}, ["rate"]),
        ({"min_coverage": 0.8}, ["coverage"]),
        ({"max_cost": 0.99, "max_cost_per_attempt": 0.2}, ["cost per attempt", "cost"]),
    ],
)
def test_floors_and_ceilings_need_no_baseline_and_spare_the_controls(bench, rules, checks):
    bench.run({"a": "PPFE", "empty": "FFFF"})
    assert failed(bench, None, **rules) == checks


def test_the_unknown_meets_no_limit(bench):
    bench.run({"a": "EE"}, {"a": None})
    assert failed(bench, None, min_rate=0, max_cost=100, max_cost_per_attempt=100) == [
        "rate",
        "cost per attempt",
        "cost",
    ]


def test_shares_and_dollars_are_read_as_people_type_them(bench):
    bench.run({"a": "PPPF"})
    bench.cli("gate", "--min-rate", "75%", "--max-cost", "$1")
    for typed in ("75", "nan", "0,75"):
        assert "0.8 or 80%" in bench.cli.refusal("gate", "--min-rate", typed)


def test_a_gate_that_could_not_fail_is_refused(bench):
    bench.run({"a": "EE"})
    assert "nothing to check" in bench.cli.refusal("gate")
    bench.run({"a": "PP"})
    with pytest.raises(BadResults, match="scored nothing"):
        failed(bench)
