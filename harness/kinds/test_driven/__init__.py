"""`test-driven`: the agent also gets the failing tests, so even a thin statement is enough."""

from pathlib import Path
from typing import TYPE_CHECKING

from corpus.proof import test_ids
from corpus.task import Task
from env_recipes.runners.base import Runner
from harness.kinds import DEFAULT_KIND
from harness.kinds.base import Kind
from harness.prompt import DEFAULT_PROMPT, opening_for
from mining.files import Changes, printable
from mining.reason import Reason
from mining.tree import Tree

if TYPE_CHECKING:
    from corpus.grading.grader import GradingSpec

_MOST_NAMED = 30
_RULES = """\
The project is checked out in the current directory, with its dependencies installed. It has new tests, and \
these of them fail:

{tests}

Change its code so that they pass, and the other tests still do. Implement the behaviour that they describe, \
for any input: do not make a special case of the tests or of their values. {usage}

There is no network, so no dependency can be added. Your changes to tests and to the test runner's settings \
do not count.
"""


class TestDriven(Kind):
    __test__ = False
    needs_a_fair_statement = False
    judged_as = DEFAULT_KIND
    judge_brief = "Its author was given failing tests, and was to change the code to do what they describe."
    judge_correctness = "it does what the tests describe, for other inputs too, and breaks nothing."

    def why_skipped(self, task: Task) -> Reason | None:
        if task.has_own_tests_only:
            return Reason("no_test_suite", "the task brings its own way to test, which an agent cannot run")
        return None

    def prompt(self, task: Task, runner: Runner, base: Tree, template: str = DEFAULT_PROMPT) -> str:
        targets = task.steps[0].targets
        is_long = len(test_ids(targets)) > _MOST_NAMED
        names = (
            [f"{len(targets[file])} in {printable(file)}" for file in targets]
            if is_long
            else test_ids(targets)
        )
        rules = _RULES.format(
            tests="\n".join(f"- {name}" for name in names[:_MOST_NAMED]), usage=runner.usage()
        )
        return f"{opening_for(task, runner, template)}\n\n---\n\n{rules}"

    def given_files(self, task: Task, base: Tree, fixed: Tree) -> Changes:
        """A file that mixes code with tests keeps the base's code."""
        from corpus.grading.submission_filter import filter_submission
        from mining.split import Split

        gold, hidden = (
            {path: fixed.file(path) for path in paths}
            for paths in ((*task.code_files, *task.other_files), task.test_files)
        )
        return filter_submission(base, Split(gold, hidden), task.rules, {}).tests

    def audit(self, spec: "GradingSpec", submission: Changes, evidence: Path) -> list[Reason]:
        from harness.audit import first_of_each
        from harness.kinds.test_driven.audit import audit_with_tests_in_sight

        return first_of_each(
            [*super().audit(spec, submission, evidence), *audit_with_tests_in_sight(spec, submission)]
        )
