"""`fixmill restate`."""

import json

import pytest

from fixmill.bench import Bench
from harness.gateway.stand_in import Fail, Say
from tests.agents.lab import ISSUES, MODEL
from tests.support.repos import write_issues

BRIEF = "# Wrong result\n\nFor 2 and 3 the function gives a wrong number, and it should give the right one."
RESTATE = ("restate", "--model", MODEL)


def change(lab, issue, **fields):
    store = Bench(lab.bench).store
    task = next(task for task in store.all() if issue in task.issues)
    return store.update(task.id, lambda task: task.but(**fields)).id


@pytest.fixture
def rambling(lab):
    """The issue of the first task is long; the second task has none."""
    store = Bench(lab.bench).store
    statement = store.all()[1].statement
    change(lab, 1, statement=statement.but(text=statement.text + " Thanks for this project!" * 40))
    change(lab, 2, statement=None)
    return lab


def test_briefs_and_drafts_are_marked_screened_and_can_be_undone(rambling):
    def answer(seen):
        if "<statement>" in seen.history[-1].text:
            return Say("```json\n" + json.dumps({"reason": "It gives no number.", "enough": False}) + "\n```")
        leak = "\n\nWrite `return a * b`." * ("<change>" in seen.history[-1].text)
        return Say(f"{BRIEF} See https://github.com/x/y/pull/9{leak}")

    rambling.answers(answer)
    shown = rambling(*RESTATE, "--brief", "--draft", "--judge", input="y\n")
    assert "for about $" in shown.stderr and "sending the fix" in shown.stderr
    tasks = rambling.tasks()
    assert tasks[1]["statement"] == f"{BRIEF} See [link]"
    assert {"statement_model", "model_doubts_statement"} <= set(tasks[1]["flags"])
    assert (tasks[1]["status"], tasks[2]["status"], tasks[2]["reason"]) == ("validated", "held", "leak")
    (for_brief,) = (
        text for seen in rambling.provider.requests if "<issue>" in (text := seen.history[-1].text)
    )
    assert "a + b" not in for_brief and "test_result" not in for_brief

    assert rambling.json(*RESTATE, "--brief", "--draft", "--judge", "--yes") == []
    rambling("restate", "--undo")
    tasks = rambling.tasks()
    assert ISSUES[1] in tasks[1]["statement"] and "model_doubts_statement" not in tasks[1]["flags"]
    assert tasks[2]["reason"] == "no_statement"


@pytest.mark.slow
def test_an_edit_is_never_overwritten(rambling):
    def edit_meanwhile(seen):
        rambling("review", rambling.tasks()[1]["id"], "--edit", "-", input=f"{BRIEF} In my words.")
        return Say(BRIEF)

    rambling.answers(edit_meanwhile)
    (row,) = rambling.json(*RESTATE, "--brief", "--yes")
    assert not row["done"] and rambling.tasks()[1]["statement"].endswith("In my words.")
    assert rambling.json(*RESTATE, "--brief", "--task", row["task"], "--yes") == []


@pytest.mark.slow
@pytest.mark.parametrize(
    ("answer", "code"), [(Say(BRIEF, out_of_tokens=True), 0), (Say(" "), 0), (Fail(401), 3), (Fail(503), 3)]
)
def test_a_bad_answer_changes_nothing(rambling, answer, code):
    before = rambling.tasks()
    rambling.answers(lambda seen: answer)
    rows = rambling.json(*RESTATE, "--brief", "--draft", "--yes", code=code)
    assert [row["done"] for row in rows] == [False, False] and rambling.tasks() == before


@pytest.mark.slow
def test_nothing_is_sent_without_a_yes_or_past_the_budget(rambling):
    assert "--yes" in rambling.refusal(*RESTATE, "--draft")
    assert [row["pass"] for row in rambling.json(*RESTATE, "--draft", "--dry-run")] == ["draft"]
    assert rambling.provider.requests == []
    rambling.answers(lambda seen: Say(BRIEF))
    rows = rambling.json(*RESTATE, "--brief", "--draft", "--budget", "1 token", "--yes", code=3)
    assert [row["done"] for row in rows] == [True, False]


def test_an_effort_is_read_as_people_type_it(rambling):
    rambling.answers(lambda seen: Say(BRIEF))
    rambling(*RESTATE, "--brief", "--effort", " High", "--yes")
    assert [seen.effort for seen in rambling.provider.requests] == ["high"]
    assert "is empty" in rambling.refusal(*RESTATE, "--brief", "--effort", "")


def verdict(enough):
    return Say(json.dumps({"reason": "It gives no number.", "enough": enough}))


def prompts(lab):
    return [seen.history[-1].text for seen in lab.provider.requests]


def test_a_repair_revises_a_draft_that_leaks_or_is_doubted(rambling):
    answers = iter(
        [Say(f"{BRIEF} Write `return a * b`."), Say(BRIEF), verdict(False), Say(f"{BRIEF} It is 6.")]
    )
    rambling.answers(lambda seen: next(answers, verdict(True)))
    (row,) = rambling.json(*RESTATE, "--repair", "--yes")
    assert (row["status"], rambling.tasks()[2]["statement"]) == ("validated", f"{BRIEF} It is 6.")
    _, after_the_leak, judged, after_the_doubt, _ = prompts(rambling)
    assert "quotes a line of the fix" in after_the_leak and "It gives no number." in after_the_doubt
    assert "a * b" not in judged


@pytest.mark.slow
def test_build_repairs_after_showing_the_cost_and_holds_a_draft_that_stays_doubted(rambling, tmp_path):
    rambling.answers(lambda seen: verdict(False) if "<statement>" in seen.history[-1].text else Say(BRIEF))
    build = ("build", "--issues", write_issues(tmp_path / "none.json", {}), "--restate", MODEL)
    assert "for about $" in rambling(*build, input="n\n").stderr
    assert prompts(rambling) == []
    rambling(*build, "--yes")
    task = rambling.tasks()[2]
    assert (task["status"], task["reason"], len(prompts(rambling))) == ("held", "draft_not_enough", 6)
    assert rambling.json(*RESTATE, "--repair", "--yes") == []
    assert rambling.json("review", task["id"], "--accept")[0]["status"] == "validated"
