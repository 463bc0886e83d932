"""Run an agent's tests, or those that were there before it, on either side of the real fix."""

import posixpath
from dataclasses import replace
from functools import cached_property

from corpus.grading.grader import Grade, GradingSpec, Verdict, grade
from corpus.grading.testbed import Testbed
from corpus.proof import Tests
from corpus.proving.discovery import TestDiscovery
from corpus.task import Task
from env_recipes.runners.base import BUILD_FAILED, Report, Result, Selection, Status, Tripwire
from env_recipes.sandboxes.base import KILLED, Ending, Outcome
from mining.files import Changes
from mining.reason import Reason
from mining.split import Role, Split

_NOTHING_RUN = Report(Outcome(Ending.EXITED, 0, "", 0.0), {}, Tripwire.NOT_SET, ended_properly=True)


class Decided(Exception):
    """The tests do not earn a pass."""

    def __init__(self, code: str, detail: str, verdict: Verdict = Verdict.FAIL) -> None:
        self.verdict, self.reason = verdict, Reason(code, detail)


class Runs:
    """Any run raises Decided if the runner was tampered with."""

    def __init__(self, task: Task, spec: GradingSpec, written: Changes) -> None:
        assert task.proof is not None
        real = spec.testbed
        # A test that reads the changelog says nothing of the fix.
        self.fix = {
            path: file
            for path, file in real.split.gold.items()
            if path in task.code_files or real.rules.role(path) is not Role.DOCS
        }
        self.set_aside, self._limits = task.proof.set_aside, spec.limits
        self.testbed = replace(real, split=Split(self.fix, written))
        self._untouched = replace(real, split=Split(self.fix, {}))
        # A new case in a data file is run by the tests that are there.
        targets = [file for file in spec.fail_to_pass if file in real.base and file not in written]
        self.files = TestDiscovery(self.testbed).changed_test_files or (
            targets if any(written.values()) else []
        )
        self.logs: list[str] = []
        self.seconds, self.was_cut_short = 0.0, False

    def spec(self, tests: Tests) -> GradingSpec:
        return GradingSpec(self.testbed, tests, {}, self._limits)

    def grade(self, title: str, tests: Tests, code: Changes) -> Grade:
        graded = grade(self.spec(tests), code)
        self._note(title, graded.log, graded.seconds, graded.was_cut_short)
        if graded.reason and graded.reason.code == "tampered":
            raise Decided(graded.reason.code, graded.reason.detail)
        return graded

    def discover(
        self, title: str, code: Changes, selection: Selection, testbed: Testbed | None = None
    ) -> Report:
        """Tests that validation set aside do not run. Those that hang stay in the report, as unfinished."""
        if not selection.files:
            return _NOTHING_RUN
        discovery = TestDiscovery(testbed or self.testbed, dict(self.set_aside))
        report = discovery.run(title, discovery.testbed.filter_submission(code), selection, self._limits)
        stuck = {test: Result(Status.UNFINISHED, "") for test in discovery.set_aside.keys() - self.set_aside}
        outcome = report.outcome
        self._note(title, outcome.log, outcome.seconds, bool(stuck) or outcome.exit_code in (None, KILLED))
        if report.tripwire is Tripwire.DEFUSED:
            raise Decided("tampered", "it tampered with the test runner: a test that must fail passed")
        results = {test: result for test, result in report.results.items() if test not in self.set_aside}
        return replace(report, results=results | stuck)

    def is_old(self, test: str) -> bool:
        return test in self._old_with_fix.results

    def is_outdated(self, test: str) -> bool:
        """Whether it was there before, and does not pass with the fix. The agent cannot know that."""
        return self.is_old(test) and not self._old_with_fix.passed(test)

    def flipped_already(self, test: str, file: str) -> bool:
        old = self._old_with_fix.passed(test) and self._old_without_fix.result(test, file)
        return bool(old and old.status is Status.FAILED)

    def fix_breaks(self, file: str) -> bool:
        """Whether the fix keeps the file from loading, whatever the agent has written in it."""
        error = self._old_with_fix.result("", file)
        if error is None and file not in self._old_files:  # A compiler takes a folder's files together.
            beside = (old for old in self._old_files if posixpath.dirname(old) == posixpath.dirname(file))
            file = next(beside, file)
            error = self._old_with_fix.result("", file)
            error = error if error and error.cause == BUILD_FAILED else None
        return error is not None and self._old_without_fix.result("", file) is None

    @cached_property
    def _old_files(self) -> list[str]:
        """The base's own form of each file or, for a new one, a neighbour."""
        existing = TestDiscovery(self._untouched).all_test_files
        beside = {posixpath.dirname(file): file for file in reversed(existing)}
        found = (file if file in existing else beside.get(posixpath.dirname(file)) for file in self.files)
        return list(dict.fromkeys(filter(None, found))) or existing[:1]

    @cached_property
    def _old_with_fix(self) -> Report:
        return self.discover(
            "the old tests, with the fix", self.fix, Selection(self._old_files), self._untouched
        )

    @cached_property
    def _old_without_fix(self) -> Report:
        return self.discover(
            "the old tests, without the fix", {}, Selection(self._old_files), self._untouched
        )

    def _note(self, title: str, log: str, seconds: float, was_cut_short: bool) -> None:
        self.logs.append(f"== {title}\n{log}")
        self.seconds += seconds
        self.was_cut_short |= was_cut_short
