"""A judge's scores, and where they disagree with the tests."""

from typing import Any

from fixmill.bench import Bench
from fixmill.cli.choosing import Attempts
from fixmill.cli.output import ShownProgress, print_json, print_titled, say
from results.errors import BadResults
from results.reports.conclusions import judge_account
from results.reports.tables import Table
from results.store.judgements import CRITERIA, judgements_by_attempt, load_judges, unusable_replies


def print_judged(bench: Bench, attempts: Attempts, judge: str | None, *, as_json: bool) -> None:
    """One judge's replies about these attempts, or every judge's."""
    with bench.results() as database:
        scored, judges = judgements_by_attempt(database), load_judges(database)
        problems = unusable_replies(database)
    if not judges and judge is None:
        raise BadResults(
            "Nothing has been judged yet. Name a judge, such as --model anthropic/claude-opus-5."
        )
    found: dict[tuple[int, str], dict[str, Any]]
    found = {(attempt, name): {"judge": name, "problem": problem} for attempt, name, problem in problems}
    found |= {
        (attempt, each["judge"]): each | {"problem": None} for attempt in scored for each in scored[attempt]
    }
    shown = [name for name in judges if judge in (None, name)]
    blank = dict.fromkeys((*CRITERIA, "confidence", "disagrees")) | {"concerns": [], "labelled_by": "model"}
    rows = [
        {"attempt": attempt["id"], **{name: attempt[name] for name in ("task", "agent", "kind", "verdict")}}
        | blank
        | found[attempt["id"], name]
        for name in shown
        for attempt in attempts
        if (attempt["id"], name) in found
    ]
    if as_json:
        print_json(rows)
    for name in shown:
        if not as_json:
            _print_scores(name, [row for row in rows if row["judge"] == name])
        (ShownProgress().note if as_json else say)("\n".join(judge_account(judges[name])))


def _print_scores(judge: str, rows: Attempts) -> None:
    def cells(row: dict[str, Any], *names: str) -> list[str]:
        return ["-" if row[name] is None else str(row[name]) for name in ("attempt", "task", "agent", *names)]

    shown = ("kind", "verdict", *CRITERIA, "confidence")
    title = f"Judged by {judge}, from 0 to 4 (model-labelled, advisory)"
    print_titled(Table(title, ("attempt", "task", "agent", *shown), [cells(row, *shown) for row in rows]))
    if unusable := [cells(row, "problem") for row in rows if row["problem"]]:
        say()
        print_titled(Table("No scores (--again asks anew)", ("attempt", "task", "agent", "why"), unusable))
    doubts = sorted(
        (row for row in rows if row["disagrees"]),
        key=lambda row: (row["verdict"] != "pass", -row["confidence"]),
    )
    say()
    if doubts:
        headers = ("attempt", "task", "agent", "tests", "correctness", "concerns")
        lines = [(*cells(row, "verdict", "correctness"), " ".join(row["concerns"])) for row in doubts]
        print_titled(Table("It disagrees with the tests on these, so read them", headers, lines))
        say()
    elif len(unusable) < len(rows):
        say("It disagrees with the tests on none of them.")
