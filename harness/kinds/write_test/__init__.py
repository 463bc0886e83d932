"""`write-test`: the agent writes tests that must fail before the real fix, and pass with it."""

from pathlib import Path
from typing import TYPE_CHECKING

from corpus.task import Task
from env_recipes.languages import language_named
from env_recipes.runners.base import Runner
from harness.kinds.base import Kind
from harness.kinds.write_test.scores import CAUGHT, TRIED
from harness.prompt import DEFAULT_PROMPT, opening_for
from mining.files import Changes
from mining.reason import Reason
from mining.tree import Tree

if TYPE_CHECKING:
    from corpus.grading.checked_grader import CheckedGrader
    from corpus.grading.grader import Grade, GradingSpec
    from corpus.grading.submission import Submission

_RULES = """\
The project is checked out in the current directory, with its dependencies installed. Write tests only, for \
what is asked above: someone else makes the change itself. {usage}

At least one of your tests must fail now and pass once the change is made, and none may fail then. Test \
behaviour, not the text of the source. Put them where the project keeps its tests, and do not mark them as \
skipped or expected to fail. A test that hangs or crashes the runner does not count as failing. There is no \
network. Your changes to the code and to the test runner's settings, conftest.py included, are dropped.
"""


class WriteTest(Kind):
    submits_tests = True
    grades_with_reference = True
    grading_cost = 1.0
    shares = {"share caught": (CAUGHT, TRIED)}  # noqa: RUF012 - Nothing changes it.
    pass_means = "A test of its own fails without the real fix, and none fails with it."
    judge_brief = (
        "Its author was to write only tests, for a change that the statement asks for and another makes."
    )
    judge_correctness = "its tests check what the statement asks for, and any right fix would pass them."

    def why_skipped(self, task: Task) -> Reason | None:
        if task.proof and "exit_code_only" in task.proof.flags:
            return Reason(
                "exit_code_only", "the task is graded by exit code, which does not tell tests apart"
            )
        if task.has_own_tests_only:
            return Reason(
                "no_test_suite", "the task brings its own way to test, which an agent cannot add to"
            )
        return None

    def prompt(self, task: Task, runner: Runner, base: Tree, template: str = DEFAULT_PROMPT) -> str:
        rules = _RULES.replace("{usage}", runner.usage()) + language_named(task.language).test_writing_advice
        return f"{opening_for(task, runner, template)}\n\n---\n\n{rules}"

    def grade(
        self, grader: "CheckedGrader", task: Task, spec: "GradingSpec", submission: "Submission"
    ) -> "Grade":
        from harness.kinds.write_test.grader import grade_with_gold_check

        return grade_with_gold_check(grader, task, spec, submission)

    def audit(self, spec: "GradingSpec", submission: Changes, evidence: Path) -> list[Reason]:
        from harness.kinds.write_test.audit import audit_tests

        return audit_tests(spec, submission, evidence)
