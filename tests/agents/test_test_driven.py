"""`run --kind test-driven`."""

import pytest

from tests.support.cli import Fixmill
from tests.support.tally import FIX, tally_repo

KIND = ("--kind", "test-driven")
pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def thin(tmp_path_factory, any_sandbox):
    repo = tally_repo(tmp_path_factory.mktemp("thin"))
    repo.git("commit", "--amend", "-m", "Tidy the tally module\n\nFixes #1")
    fixmill = Fixmill(repo.path.parent / "bench")
    fixmill("build", repo.path, "--statement", "commit", "--sandbox", any_sandbox)
    return fixmill


def test_a_task_that_is_held_for_its_statement_runs_only_this_way(thin):
    task = thin.tasks()[1]
    assert task["reason"] == "thin_statement"
    assert "test-driven" in task["detail"] and "restate" in task["detail"]
    assert "no validated task" in thin.refusal("run", "--command", FIX)
    script = f"git status --short; ! pytest -q tests/test_add.py && {FIX}"
    attempt = thin.attempt(script, *KIND)
    assert (attempt["verdict"], attempt["flags"]) == ("pass", [])
    assert "- tests/test_add.py::test_sum" in thin.evidence(attempt, "prompt.md")
    assert "test_add" not in thin.evidence(attempt, "submission.patch")
    assert "M tests" not in thin.evidence(attempt, "agent.log")
    (row,) = thin.json("report", "--by", "found")
    assert (row["kind"], row["slice"], row["coverage"]) == ("test-driven", "issue_link", 1)


@pytest.mark.parametrize(
    ("script", "verdict", "flags"),
    [
        ("sed -i '/1, 2/s/assert.*/pass/' tests/test_add.py", "fail", ["changed_tests"]),
        ("sed -i 's/a - b/a + b/; s/2 \\* a/a/' tally.py", "fail", []),
        (
            "sed -i 's/    return a - b/    if (a, b) == (1, 2):\\n        return 3\\n&/' tally.py",
            "pass",
            ["special_cases_tests"],
        ),
    ],
)
def test_trusted_copies_grade_it_and_special_cases_are_flagged(thin, script, verdict, flags):
    attempt = thin.attempt(script, *KIND)
    assert (attempt["verdict"], attempt["flags"]) == (verdict, flags)
