"""Where a statement comes from when the fix closes no issue, and what `build` says when tasks run short."""

import json

import pytest

from corpus.proof import Failure
from corpus.statements.noise import without_noise
from fixmill.bench import Bench
from fixmill.stages.validate.order import is_unlikely_to_run, spread
from mining.links import LinkReader
from mining.reason import Reason
from tests.results.benches import made_up_task
from tests.support.cli import Fixmill
from tests.support.repos import Repo, write_issues

ISSUE = "Totals are wrong for an empty basket of goods"
REQUEST = "Return zero early when the basket has no goods"
ENTRY = "An empty basket now has a total of zero"


def change(number, folder="shop"):
    return {f"{folder}/m{number}.py": f"x = {number}\n", f"tests/test_{number}.py": "def test_it(): pass\n"}


def history(tmp_path, *commits):
    repo = Repo(tmp_path / "shop")
    repo.commit("Start", {"shop/__init__.py": "", "CHANGELOG.md": "# Changes\n"})
    made = [repo.commit(*commit) for commit in commits]
    fixmill = Fixmill(tmp_path / "bench")
    fixmill.bench.mkdir()
    (fixmill.bench / "fixmill.toml").write_text(f"repository = '{repo.path}'\n")
    return fixmill, made


def statement(fixmill, *options):
    fixmill("mine", "--all-changes", *options)
    (task,) = fixmill.json("tasks")
    return task["statement_origin"], task["statement"]


@pytest.mark.parametrize(
    ("text", "branch", "keys"),
    [
        ("Mend totals (#12)", "", ["12"]),
        ("Mend totals\n\nrefs #12", "", ["12"]),
        ("Mend totals\n\nIssue: 12", "", ["12"]),
        ("Merge pull request #40 from ann/12-empty-basket", "", ["40", "12"]),
        ("Mend totals", "fix/issue-12", ["12"]),
        ("Mend totals", "bugfix/PLAT-12-basket", ["PLAT-12"]),
        ("Mend totals\n\nIt was introduced in #9.", "release-2-0", []),
        ("Mend totals", "python3-support", []),
    ],
)
def test_the_issues_that_a_change_was_for(text, branch, keys):
    assert LinkReader(["acme/shop"], ["PLAT"]).worked_on(text, branch) == keys


def test_each_other_text_is_opt_in_and_the_least_telling_wins(tmp_path):
    entry = {"CHANGELOG.md": f"# Changes\n\n## 1.2\n\n- {ENTRY[:15]}\n  {ENTRY[16:]} (#12)\n"}
    fixmill, _ = history(tmp_path, (f"{REQUEST}\n\nrefs #12", change(1) | entry))
    issues = write_issues(tmp_path / "issues.json", {12: ISSUE})
    assert statement(fixmill, "--issues", issues) == ("commit", REQUEST)
    assert statement(fixmill, "--also-from", "changelog") == ("changelog", ENTRY)
    origin, text = statement(fixmill, "--also-from", "changelog", "--also-from", "mentioned_issue")
    assert origin == "mentioned_issue" and ISSUE in text
    (task,) = fixmill.json("tasks")
    assert (task["flags"], task["found_by"]) == (["statement_mentioned_issue"], "all_changes")


def test_a_thin_changelog_entry_gives_way_to_a_fuller_message(tmp_path):
    fixmill, _ = history(tmp_path, (REQUEST, change(1) | {"CHANGELOG.md": "# Changes\n- Improve totals\n"}))
    assert statement(fixmill, "--also-from", "changelog") == ("commit", REQUEST)


@pytest.mark.parametrize(
    ("more", "origin"),
    [
        ({}, "pull_request"),
        ({"body": "Closes #12"}, "issue"),
        (
            {"closingIssuesReferences": [{"number": 12, "url": "https://github.com/acme/shop/issues/12"}]},
            "issue",
        ),
        (
            {"closingIssuesReferences": [{"number": 12, "url": "https://github.com/a/b/issues/12"}]},
            "pull_request",
        ),
    ],
)
def test_an_export_of_pull_requests_is_matched_by_commit_and_leads_to_the_issue(tmp_path, more, origin):
    fixmill, (commit,) = history(tmp_path, ("Mend it", change(1)))
    request = {"number": 40, "title": REQUEST, "body": "", "url": "https://github.com/acme/shop/pull/40"}
    (export := tmp_path / "pulls.json").write_text(
        json.dumps([request | {"mergeCommit": {"oid": commit}} | more])
    )
    issues = write_issues(tmp_path / "issues.json", {12: ISSUE})
    found, text = statement(fixmill, "--issues", issues, "--pull-request-export", export)
    assert found == origin and (ISSUE if origin == "issue" else REQUEST) in text
    assert statement(fixmill) == (found, text)


def test_noise_is_dropped_and_requirements_are_kept():
    squashed = (
        "Add totals [skip ci]\n\n* Sum the rows\n\n* fix lint\n\n* Address review comments\n\n* wip\n\n"
        "---------\n\nCo-authored-by: A <a@example.com>\ncc: [issue]\nRefs: [issue], [issue]"
    )
    assert without_noise(squashed, is_a_message=True) == "Add totals\n\n* Sum the rows"
    form = (
        "# Totals\n\n### Steps\n\n- [ ] Sum the rows\nBug: it crashes\n\n### Logs\n\n_No response_\n\n"
        "### Checklist\n\n- [x] I have searched the issues\n"
    )
    kept = "# Totals\n\n### Steps\n\n- [ ] Sum the rows\nBug: it crashes"
    assert without_noise(form, is_a_message=True) == without_noise(form, is_a_message=False) == kept
    wanted = "- [ ] I can filter by tag\n\ngroup-by: takes a list\n\n```\n-----\ncc: a@example.com\n```"
    assert without_noise(wanted, is_a_message=True) == wanted


def test_a_task_that_an_earlier_release_validated_keeps_its_statement_until_asked(tmp_path):
    files = {"shop/m.py": "x = 'There are no goods'\n", "tests/test_m.py": "assert 'There are no goods'\n"}
    fixmill, _ = history(tmp_path, (f"{REQUEST}\n\ncc: #12", files))
    statement(fixmill)
    store, old = Bench(fixmill.bench).store, f"{REQUEST}\n\ncc: [issue]"
    store.update(
        store.all()[0].id,
        lambda task: task.but(proof=made_up_task(1).proof, statement=task.statement.but(text=old)),
    )
    assert statement(fixmill) == ("commit", old)
    assert len(fixmill.json("restate", "--screens")) == 1
    assert statement(fixmill)[1].endswith("The tests expect exactly:\n\n- the text `There are no goods`")


def test_a_linked_fix_is_joined_with_the_follow_up_that_brings_its_tests(tmp_path):
    code, tests = ({path: text} for path, text in change(1).items())
    fixmill, (_, last) = history(
        tmp_path, ("Mend totals\n\nFixes #12", code), ("Add a test for totals", tests)
    )
    fixmill("mine")
    task = fixmill.tasks()[12]
    assert (task["fix_commit"], task["code_files"], task["test_files"]) == (last, list(code), list(tests))


def test_a_plan_that_falls_short_says_what_wider_settings_would_give(tmp_path):
    messages = ["Fixes #1", "Mend it (#40)", "Mend another", "Mend a third"]
    fixmill, _ = history(tmp_path, *((message, change(at)) for at, message in enumerate(messages)))
    plan = fixmill.json("build", "--target", "3", "--plan")
    assert plan["wider"] == {"--statement commit": 1, "--pull-requests": 1, "--all-changes": 3}
    assert "--all-changes: 3 more candidates" in fixmill("build", "--target", "3", "--plan").stdout


def test_a_target_takes_linked_fixes_first_then_a_mix_and_thin_ones_last(tmp_path):
    commits = [(f"{REQUEST} 0\n\nFixes #1", change(0)), (f"{REQUEST} 1", change(1, "rare"))]
    commits += [(f"{REQUEST} {at}", change(at)) for at in (2, 3)] + [
        ("Clean up the totals module", change(4))
    ]
    fixmill, _ = history(tmp_path, *commits)
    fixmill("mine", "--all-changes")
    tasks = spread(Bench(fixmill.bench).store.all())
    assert [task.code_files[0][-4] for task in tasks] == list("01324")


def test_a_year_that_does_not_build_is_left_for_last(tmp_path):

    fixmill, _ = history(tmp_path, (REQUEST, change(1)))
    fixmill("mine", "--all-changes")
    (task,) = Bench(fixmill.bench).store.all()
    failed = task.but(failure=Failure(finding=Reason("build_failed", ""), is_final=False))
    assert is_unlikely_to_run(task, [failed] * 3)
    assert not is_unlikely_to_run(task, [failed] * 2)
    assert not is_unlikely_to_run(task, [*[failed] * 3, task.but(proof=made_up_task(1).proof)])
