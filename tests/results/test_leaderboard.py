import pytest

from corpus.grading.grader import Grade, Verdict
from corpus.proof import Strength, Survivor
from corpus.task import Statement
from env_recipes.sandboxes.base import Limits
from mining.reason import Reason
from results.errors import BadResults
from results.reports.conclusions import headline, notes
from results.scoring.leaderboard import leaderboards
from results.scoring.slices import slices
from results.store.writer import ResultWriter
from tests.results.benches import Agent, MadeUpBench


def board_of(bench, run=None):
    (board,) = leaderboards(bench.scores(run))
    return board


def rows_of(bench, run=None):
    return {row.label: row.as_json() for row in board_of(bench, run).standings}


def test_three_against_none_is_not_conclusive_and_eight_is(bench):
    bench.run({"a": "PPP", "b": "FFF"})
    few = bench.cli.json("compare", "a", "b")
    assert (few["difference"], few["p_value"], few["conclusive"], few["more_tasks"]) == (1, 0.25, False, 3)
    assert few["interval"][0] < 0

    bench.run({"a": "---PPPPP", "b": "---FFFFF"})
    many = bench.cli.json("compare", "b", "a")
    assert (many["difference"], round(many["p_value"], 4), many["more_tasks"]) == (-1, 0.0078, None)
    assert len(many["differing"]) == 8
    said = bench.cli("report").stdout.splitlines()[0]
    assert said == "a is better than b, measured on 8 tasks (100% against 0%, p = 0.0078)."


def test_more_rounds_of_three_tasks_prove_no_more(bench):
    bench.run({"a": "PPPPP PPPPP PPPPP", "b": "FFFFF FFFFF FFFFF"})
    shown = bench.cli("compare", "a", "b").stdout
    assert shown.startswith("a and b cannot be told apart yet on 3 tasks (p = 0.25)")
    assert rows_of(bench)["a"]["interval"][0] == pytest.approx(0.4385, abs=1e-4)


def test_compare_refuses_what_cannot_be_paired(bench):
    bench.run({"a": "PP--", "b": "E-FF", Agent("c", "x"): "P", Agent("c", "y"): "P"})
    assert "no task on which both" in bench.cli.refusal("compare", "a", "b")
    assert "Choose: c@" in bench.cli.refusal("compare", "a", "c")
    with pytest.raises(BadResults, match="Those that have: a, b, c@"):
        bench.scores().named("nobody", "fix")


def test_the_rate_is_a_mean_over_tasks_and_the_counts_are_of_attempts(bench):
    bench.run({"a": "PPPP F", "b": "E S"})
    rows = bench.report()
    assert [rows["a"][name] for name in ("scored", "passed", "rate", "coverage")] == [5, 4, 0.5, 0.25]
    assert [rows["b"][name] for name in ("scored", "rate", "interval", "errors", "skipped")] == [
        0,
        None,
        None,
        1,
        1,
    ]


def test_agents_are_ranked_on_shared_tasks_and_the_rest_listed_apart(bench):
    bench.run({"full": "FPPPPPPP", "most": "EPPPPPPF", "few": "PPPPPP", "gold": "PPPPPPPP"})
    board, rows = board_of(bench), rows_of(bench)
    assert [[row.label for row in group] for group in (board.ranked, board.unranked, board.controls)] == [
        ["full", "most"],
        ["few"],
        ["gold"],
    ]
    assert (rows["full"]["rate"], rows["full"]["shared"]["rate"], len(board.shared)) == (7 / 8, 1, 7)
    assert rows["few"]["rank"] is rows["gold"]["rank"] is None


def test_ties_are_ordered_by_cost_with_the_unknown_last(bench):
    results = {"best": "PPPPPPPP", "cheap": "PPPPPPFF", "unpriced": "PPPPPPPF", "bad": "FFFFFFFF"}
    bench.run(results, {"best": 2, "cheap": 0.5, "unpriced": None, "bad": 0.6})
    board = board_of(bench)
    assert [(row.label, row.ranks, row.on_cost_front) for row in board.ranked] == [
        ("cheap", (1, 3), True),
        ("best", (1, 3), True),
        ("unpriced", (1, 3), None),
        ("bad", (4, 4), False),
    ]
    assert board.ranked[0].shown.cost_per_solved == pytest.approx(0.5 / 0.75)
    assert board.ranked[2].cost_usd is None
    assert headline(board).startswith("best cannot be told apart yet from unpriced and cheap on 8 tasks")
    assert "Left off the cost front, as the cost is unknown: unpriced." in notes(board)


@pytest.mark.parametrize(
    ("results", "sentence"),
    [
        ({"gold": "PP"}, "Only controls have run"),
        ({"a": "EE"}, "No agent has a scored attempt"),
        ({"a": "PP"}, "No agent was scored on 80% of the tasks"),
        ({"a": "PPPPFFFF"}, "a solves 50% of 8 tasks (95% interval 22% to 78%)"),
        ({"a": "PPPPPPPP", "b": "PFFFFFFF", "c": "FFFFFFFF"}, "a is better than every other ranked agent"),
        (
            {"a": "PPPPFFFF", "b": "FFFFPPPP"},
            "a and b cannot be told apart yet on 8 tasks (50% against 50%, p = 1).",
        ),
        ({f"a{n}": "P" * n + "E" + "P" * (7 - n) for n in range(8)}, "There is no task on which all"),
    ],
)
def test_the_sentence_claims_no_more_than_the_data(bench, results, sentence):
    bench.run(results)
    assert headline(board_of(bench)).startswith(sentence)


def test_a_run_is_ranked_on_its_own_tasks(bench):
    bench.run({"a": "FFFFFFFF"})
    run = bench.run({"a": "PP", "never-started": "--"})
    rows = rows_of(bench, run)
    assert (rows["a"]["rate"], rows["a"]["coverage"], rows["a"]["rank"]) == (1, 1, 1)
    assert (rows["never-started"]["rate"], rows["never-started"]["coverage"]) == (None, 0)


def test_a_retried_error_is_no_error_but_was_paid_for(bench):
    bench.run({"a": "eeP eE"}, {"a": 1.0})
    row = rows_of(bench)["a"]
    assert (row["errors"], row["left_out"], row["cost_usd"]) == (1, {"superseded": 3}, 5)
    assert row["cost_per_attempt"] == 1


def test_only_current_hashes_and_the_latest_grade_count(bench):
    bench.run({"a": "PPPPPF"})
    bench.change_task(1, statement=Statement(text="Another statement", origin="edited"))
    bench.change_proof(2, limits=Limits(seconds=99))
    bench.change_task(3, proof=None)
    bench.exclude(4, 5)
    bench.exclude(5, excluded=False)
    with bench.bench.results() as database:
        ResultWriter(database).add_grade(
            6, Grade(Verdict.PASS), bench.bench.store.get("task-6").grading_hash, None
        )
    row = rows_of(bench)["a"]
    assert (row["scored"], row["passed"], row["expected_tasks"]) == (2, 2, 7)
    assert row["left_out"] == dict.fromkeys(
        ["prompt_changed", "grading_changed", "task_withdrawn", "excluded"], 1
    )
    assert bench.cli("report").stdout.count("Left out: 1 attempt") == 4


def test_a_held_task_counts_only_for_those_that_attempted_it(bench):
    bench.change_task(8, statement=None)
    bench.run({"a": "PPPPPPPF", "b": "PPPPPPP"})
    assert {name: (row["tasks"], row["coverage"]) for name, row in rows_of(bench).items()} == {
        "a": (8, 1),
        "b": (7, 1),
    }
    assert "The scores include 1 held task." in notes(board_of(bench))


def test_kinds_stand_side_by_side(bench):
    bench.run({"a": "PPPP"})
    bench.run({"a": "FFFF"}, kind="review")
    assert [(row["kind"], row["rate"]) for row in bench.cli.json("report")] == [("fix", 1), ("review", 0)]


def test_flagged_passes_count_and_are_named(bench):
    bench.run({"a": "PP"})
    flagged = Grade(Verdict.PASS, flags=(Reason("replaced_tests", "put back: tests"),))
    with bench.bench.results() as database:
        ResultWriter(database).add_grade(1, flagged, bench.bench.store.get("task-1").grading_hash, None)
    assert [rows_of(bench)["a"][name] for name in ("passed", "flagged_passes")] == [2, 1]
    assert "Flagged, and counted: 1 of a's passes (replaced tests)." in notes(board_of(bench))


def test_a_control_that_goes_wrong_is_a_warning(bench):
    bench.run({"gold": "PF", "empty": "FF"})
    assert notes(board_of(bench))[0].startswith("Warning: the control gold failed 1 attempt")


def test_an_empty_bench_reports_nothing_but_a_filter_that_matches_nothing_is_an_error(tmp_path, bench):
    assert MadeUpBench(tmp_path / "empty").cli.json("report") == []
    bench.run({"a": "P"})
    assert "No task matches" in bench.cli.refusal("report", "--language", "cobol")
    assert "Run 1 has no task" in bench.cli.refusal("report", "--run", "1", "--task", "task-5")


def sliced(bench, by, *cutoffs, seed=0):
    found = slices(bench.scores(), by, cutoffs, seed)
    return {(each.entrant.agent.name, each.value): (each.own.tasks, each.own.rate) for each in found}


def test_each_slice_has_its_own_rate_and_coverage(bench):
    bench.change_proof(1, strength=Strength(tried=5, survivors=()))
    bench.change_proof(2, strength=Strength(tried=2, survivors=(Survivor(path="a", line=1, change="x"),)))
    bench.change_task(3, language="go")
    bench.run({"a": "FPPF"})
    assert sliced(bench, "strength") == {
        ("a", "strong"): (1, 0),
        ("a", "weak"): (1, 1),
        ("a", "not measured"): (2, 0.5),
    }
    rows = bench.cli.json("report", "--by", "language")
    assert [(row["slice"], row["tasks"], row["coverage"]) for row in rows] == [
        ("go", 1, 1),
        ("python", 3, 3 / 7),
    ]


def test_each_model_has_its_own_cut_off(bench):
    # Tasks 1 to 3 were fixed in December 2025, on the 21st, 11th and 1st.
    bench.run({Agent("a", "x", model="old"): "FFFPPPPP", "b": "FFFPPPPP", "c": "FFFPPPPP"})
    assert sliced(bench, "cutoff", "old=2025-11", "b=2025-12-11") == {
        ("a", "up to the cut-off"): (5, 1),
        ("a", "after the cut-off"): (3, 0),
        ("b", "up to the cut-off"): (7, 5 / 7),
        ("b", "after the cut-off"): (1, 0),
        ("c", "no cut-off given"): (8, 5 / 8),
    }
    for cutoffs, problem in [
        ((), "Give it"),
        (("soon",), "not a cut-off"),
        (("new=2025-01",), "No agent or model"),
    ]:
        with pytest.raises(BadResults, match=problem):
            sliced(bench, "cutoff", *cutoffs)


def test_the_split_is_stable_and_seeded(bench):
    bench.run({"a": "PPFPFFPP"})
    before = sliced(bench, "split")
    assert {side for _, side in before} == {"development", "held-out"}
    bench.add_task(9)
    assert sliced(bench, "split") == before != sliced(bench, "split", seed=1)
