"""Kinds, named scores, judges' scores and public sets in the reports."""

import csv

import pytest

PUBLIC = "not comparable with public leaderboards"


def test_kinds_stand_side_by_side_and_a_judge_changes_no_rate(kinds_bench):
    rows = {row["kind"]: row for row in kinds_bench.cli.json("report", "--agent", "careful")}
    rates = {kind: (row["passed"], row["scored"]) for kind, row in rows.items()}
    assert rates == {"fix": (2, 8), "closed-book": (8, 8), "write-test": (4, 6)}
    assert rows["write-test"]["scores"] == {"wrong_fixes_tried": 4, "wrong_fixes_caught": 3}
    assert (rows["write-test"]["coverage"], rows["write-test"]["rank"]) == (1, 1)
    (judged,) = rows["fix"]["judges"]
    assert (judged["means"]["overall"], judged["disagreements"], judged["cost_usd"]) == (2, [1, 3], 0.08)
    text = kinds_bench.cli("report").stdout
    for said in (PUBLIC, "solves 100% closed-book and 25% as fix (p = 0.031)", "75%", "failed 1 of 2 checks"):
        assert said in text


def test_source_is_a_slice_and_a_filter(kinds_bench):
    rows = kinds_bench.cli.json("report", "--by", "source", "--run", 1, "--agent", "careful")
    assert {row["slice"]: row["rate"] for row in rows} == {"humaneval": 0, "mined": pytest.approx(1 / 3)}
    assert PUBLIC not in kinds_bench.cli("report", "--source", "mined").stdout


def test_compare_and_gate_keep_kinds_apart(kinds_bench):
    cli = kinds_bench.cli
    pair = cli.json("compare", "careful", "hasty")
    differences = [(each["kind"], each["difference"]) for each in (pair, *pair["other_kinds"])]
    assert differences == [("fix", 0.125), ("write-test", 0.5)]
    text = cli("compare", "careful", "careful", "--kind", "closed-book", "--kind", "fix").stdout
    assert "careful (closed-book) is better than careful (fix)" in text and PUBLIC in text
    assert "same kind" in cli.refusal("gate", 2, "--baseline", 1)
    assert "No run of its kind comes before" in cli.refusal("gate", 2, "--baseline", "previous")
    text = cli("gate", 1, "--min-rate", "10%", "--markdown", "-").stdout
    assert "model-labelled" in text and PUBLIC in text


def test_exports_carry_the_scores_but_no_concern_when_shared(kinds_bench, markup):
    def first_attempt(*options):
        text = kinds_bench.cli("export", "csv", "-", "--per", "attempt", *options).stdout
        return next(csv.DictReader(text.splitlines()))

    row = first_attempt()
    assert (row["overall (model-labelled by lab/critic)"], row["wrong_fixes_caught"]) == ("1", "")
    assert row["concerns (model-labelled by lab/critic)"] == f"'{markup}"
    assert "PRIVATE" not in str(first_attempt("--scores-only"))
    text = kinds_bench.cli("export", "markdown", "-").stdout
    assert all(
        said in text for said in ("Kinds side by side", "Judged by lab/critic", "share caught", PUBLIC)
    )
