"""`--all-changes`, on a history that links almost nothing."""

import json
from datetime import timedelta

import pytest

from fixmill.bench import Bench
from tests.mining.test_history_shapes import History, cases, change, code
from tests.support.cli import Fixmill


def soon_after(history, message, files, author="dev"):
    history.clock -= timedelta(days=1, minutes=-1)
    return history.commit(message, files, author)


@pytest.fixture(scope="module")
def history(tmp_path_factory):
    history = History(tmp_path_factory.mktemp("all") / "tally")
    history.land("direct", ("Round half up\n\nSigned-off-by: dev <dev@example.com>", change("direct")))
    history.land("squashed", ("Keep the sign (#7)", change("squashed")))
    steps = ("Parse dates", code("merged")), ("Test dates", cases("merged"))
    history.land_branch("merged", "dates", "Merge pull request #8 from acme/dates", *steps)
    base = history.head()
    history.commit("Trim names", code("halves"))
    history.spans["halves"] = base, soon_after(history, "Test the trimming", cases("halves"))
    history.land("whole", ("Sort by name", change("whole")))
    soon_after(history, "More tests", cases("more"))
    history.commit("Refactor", code("alone"))
    soon_after(history, "Someone else's tests", cases("other"), author="other")
    history.commit("Refactor again", code("far"))
    history.commit("Tests a day later", cases("far"))
    history.copy = history.commit("Try a fix", change("twice"))
    history.commit("Drop it", dict.fromkeys(change("twice")))
    history.land("linked", ("Mend the total\n\nFixes #3", change("twice")))
    return history


def mined(history, folder, *options):
    fixmill = Fixmill(folder)
    fixmill("init", history.path, *options)
    fixmill("mine")
    return fixmill


def by_name(fixmill, history):
    tasks = {task.fix_commit: task for task in Bench(fixmill.bench).store.all()}
    return {name: tasks[fix] for name, (_, fix) in history.spans.items() if fix in tasks}


@pytest.fixture(scope="module")
def fixmill(history, tmp_path_factory):
    return mined(history, tmp_path_factory.mktemp("bench"), "--all-changes")


def test_every_change_to_code_and_tests_is_one_candidate(fixmill, history):
    tasks = [task for task in Bench(fixmill.bench).store.all() if not task.mining_rejection]
    assert {(task.base_commit, task.fix_commit) for task in tasks} == set(history.spans.values())
    assert all(task.id == f"tally-{task.fix_commit[:10]}" for task in tasks)


def test_an_unlinked_copy_never_displaces_a_linked_fix(fixmill, history):
    assert fixmill.json("mine", "--explain", history.copy)["reason"] == "duplicate"


def test_statements_are_the_authors_own_words(fixmill, history):
    tasks = by_name(fixmill, history)
    assert {name: task.statement.text for name, task in tasks.items()} == {
        "direct": "Round half up",
        "squashed": "Keep the sign",
        "merged": "Parse dates\n\nTest dates",
        "halves": "Trim names\n\nTest the trimming",
        "whole": "Sort by name",
        "linked": "Mend the total",
    }
    assert tasks["merged"].subject == "Parse dates"
    assert all("statement_commit" in task.flags for task in tasks.values())


def test_the_text_of_an_issue_or_pull_request_comes_first(fixmill, history, tmp_path):
    export = [
        {"number": 3, "title": "The total is wrong", "body": "It is one short."},
        {
            "number": 7,
            "title": "Keep the sign",
            "body": "Minus one stays negative.",
            "pull_request": {"url": "u"},
        },
    ]
    (tmp_path / "issues.json").write_text(json.dumps(export))
    copy = fixmill.copy(tmp_path / "bench")
    copy("mine", "--issues", tmp_path / "issues.json")
    origins = {name: task.statement.origin for name, task in by_name(copy, history).items()}
    assert (origins["linked"], origins["squashed"], origins["direct"]) == ("issue", "pull_request", "commit")


def test_commit_messages_can_be_refused(history, tmp_path):
    fixmill = mined(history, tmp_path, "--all-changes", "--statement", "issue")
    assert [task.statement for task in by_name(fixmill, history).values()] == [None] * 6


def test_the_linked_tasks_of_a_bench_stay_as_they_are(history, tmp_path):
    fixmill = mined(history, tmp_path, "--statement", "commit")
    before = by_name(fixmill, history)
    fixmill("mine", "--all-changes")
    assert before == {"linked": by_name(fixmill, history)["linked"]}
