"""Find out what tests do on one side of a fix, getting past those that hang or end the runner."""

import os
import posixpath
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

from corpus.grading.fixtures import serves_only_tests
from corpus.grading.submission_filter import FilteredSubmission
from corpus.grading.testbed import Testbed
from corpus.proof import Tests
from corpus.rules import is_source
from env_recipes import activity
from env_recipes.runners.base import Report, Selection, Status
from env_recipes.runners.cases import enclosing_tests, is_numbered_case, whole_test
from env_recipes.sandboxes.base import Ending, Limits
from mining.split import TRUSTED, Role

WITH_THE_FIX, WITHOUT_THE_FIX = "with the fix", "without the fix"
_MOST_RESTARTS = 8
_SNAPSHOT = re.compile(r"__snapshots__/([^/]+)\.snap$")


@dataclass
class TestDiscovery:
    testbed: Testbed
    set_aside: dict[str, str] = field(default_factory=dict)
    _with_passing_cases: set[str] = field(default_factory=set)
    """They must run for the sake of those, even if they are set aside."""

    def run(self, side: str, filtered: FilteredSubmission, selection: Selection, limits: Limits) -> Report:
        for _ in range(_MOST_RESTARTS):
            activity.begin(f"{'the whole suite' if selection.whole_suite else 'tests'} {side}")
            without = [test for test in self.set_aside if test not in self._with_passing_cases]
            report = self.testbed.run(filtered, replace(selection, without=without), limits)
            ending = report.outcome.ending
            stuck = [test for test, result in report.results.items() if result.status is Status.UNFINISHED]
            if not stuck or ending is Ending.TIMED_OUT:
                break
            what = "hangs or is too slow" if ending is Ending.STALLED else "ends the test runner"
            self.set_aside |= dict.fromkeys(stuck, f"it {what} {side}")
            self._with_passing_cases -= set(stuck)
        return report

    def passing(self, report: Report, files: Iterable[str]) -> Tests:
        found: Tests = {file: [] for file in files}
        cases = (test for test in report.results if report.passed(test) and is_numbered_case(test))
        partly_passed = {whole_test(test) for test in cases if not report.passed(whole_test(test))}
        for test, result in report.results.items():
            # A numbered case counts only where its test cannot speak for it.
            is_covered = whole_test(test) != test and whole_test(test) not in partly_passed
            if report.passed(test) and result.file in found and test not in self.set_aside and not is_covered:
                found[result.file].append(test)
                self._with_passing_cases.update(filter(report.results.__contains__, enclosing_tests(test)))
        return {file: tests for file, tests in found.items() if tests}

    @cached_property
    def changed_test_files(self) -> list[str]:
        """Those whose tests may flip: for a mixed file, the code that holds them."""
        runner, hidden = self.testbed.built.steps.runner, self.testbed.split.hidden
        return [path for path, file in sorted(hidden.items()) if file and runner.holds_tests(path, file.data)]

    @cached_property
    def likely_to_flip(self) -> list[str]:
        """The changed test files; or, where only snapshots changed, the files that those are of."""
        owners = {_SNAPSHOT.sub(r"\1", path) for path in self.testbed.split.hidden}
        if self.changed_test_files or not owners.isdisjoint(self.testbed.split.hidden):
            return self.changed_test_files
        return sorted(owners) if owners.issubset(self.all_test_files) else []

    @cached_property
    def other_tests_may_flip(self) -> bool:
        """Whether the fix changes a fixture or a helper, or a test file that another one names."""
        base, rules = self.testbed.base, self.testbed.rules
        changed = [path for path, file in self.testbed.split.hidden.items() if file and path in base]
        if any(path not in self.changed_test_files and rules.role(path) in TRUSTED for path in changed):
            return True
        stems = [posixpath.splitext(posixpath.basename(path))[0] for path in changed]
        named = re.compile(rb"\b(%s)\b" % b"|".join(re.escape(os.fsencode(stem)) for stem in stems))
        others = (path for path in self.all_test_files if path not in self.changed_test_files)
        return bool(stems) and any(named.search(base[path]) for path in others)

    @cached_property
    def all_test_files(self) -> list[str]:
        """Only files whose tests a submission cannot change, nearest to the fix first."""
        base, split, rules = self.testbed.base, self.testbed.split, self.testbed.rules
        runner, changed = self.testbed.built.steps.runner, self.changed_test_files

        def is_trusted(path: str) -> bool:
            if rules.role(path) is Role.TEST or rules.mixed_format(path):
                return True
            is_code = rules.role(path) is Role.CODE and is_source(path) and not rules.is_declared_code(path)
            return is_code and path not in split.gold and serves_only_tests(path, base, rules)

        others = [
            path
            for path in base
            if path not in split.hidden and is_trusted(path) and runner.holds_tests(path, base[path])
        ]
        touched = [path for path in (*split.gold, *split.hidden) if rules.role(path) is not Role.DOCS]
        return changed + sorted(others, key=lambda path: _distance(path, touched))


def path_words(path: str) -> set[str]:
    stem = posixpath.splitext(path)[0].lower()
    for separator in "/.-":
        stem = stem.replace(separator, "_")
    return set(stem.split("_")) - {"", "src", "lib", "test", "tests", "spec"}


def _distance(path: str, touched: Sequence[str]) -> tuple[int, int, str]:
    """Words shared with a changed path count first, then shared folders."""
    words = max(len(path_words(path) & path_words(other)) for other in touched)
    folders = max(posixpath.commonpath([path, other]).count("/") for other in touched)
    return -words, -folders, path
