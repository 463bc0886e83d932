"""Run some of a task's tests on a submission, in a fresh offline sandbox."""

from dataclasses import dataclass, replace

from corpus.grading.overlay import overlay_script
from corpus.grading.submission_filter import FilteredSubmission, filter_submission
from env_recipes.builder import BuiltEnvironment
from env_recipes.errors import TooMuchOutput
from env_recipes.preparation import prepare_submission
from env_recipes.runners.base import BUILD_FAILED, Report, Result, Selection, Status, Tripwire, random_word
from env_recipes.runners.cases import whole_test
from env_recipes.sandboxes.base import OUTPUTS, Ending, Limits, Outcome, read_outputs
from mining.files import Changes
from mining.split import Split, SplitRules
from mining.tree import Tree

_BUILD_MARKER = "build-failed"


@dataclass(frozen=True)
class Testbed:
    built: BuiltEnvironment
    base: Tree
    split: Split
    rules: SplitRules

    def filter_submission(self, submission: Changes) -> FilteredSubmission:
        return filter_submission(self.base, self.split, self.rules, submission)

    def unmasked(self) -> "Testbed":
        return replace(self, built=replace(self.built, masks=()))

    def run(self, filtered: FilteredSubmission, selection: Selection, limits: Limits) -> Report:
        for path, why in filtered.unreadable.items():
            return _build_failure(Outcome(Ending.EXITED, 1, f"{path} cannot be parsed: {why}", 0.0))
        report = self._run(filtered, selection, limits, is_disposable=True)
        if _needs_a_copy(report):
            return self._run(filtered, selection, limits, is_disposable=False)
        return report

    def _run(
        self, filtered: FilteredSubmission, selection: Selection, limits: Limits, *, is_disposable: bool
    ) -> Report:
        steps = self.built.steps
        invocation = steps.runner.invocation(_of_whole_tests(selection))
        overlay_code, code_files = overlay_script("code", filtered.code)
        overlay_tests, test_files = overlay_script("tests", filtered.tests)
        files = {**code_files, **test_files, **invocation.files}
        preparation = [overlay_code, overlay_tests]
        if build := steps.build_submission(filtered.code):
            # The build comes before the hidden tests, as it did for the agent.
            preparation.insert(1, f"(set -e\n{build}\n)")
            files |= steps.build_files
        # `set -e` has no effect on the left of `||`, so each step's status is read afterwards.
        check = f"[ $? = 0 ] || {{ : >{OUTPUTS}/{_BUILD_MARKER}; exit 1; }}"
        script = "".join(f"{step}\n{check}\n" for step in preparation)
        # These come after the hidden tests, which may bring settings or fixtures for them.
        clean, prepare = prepare_submission(steps.preparations, {*filtered.code, *filtered.tests})
        starting = random_word()  # A name that the code under test cannot know, and so cannot leave there.
        start = f": >{OUTPUTS}/{starting}\n{steps.start}\nrm {OUTPUTS}/{starting}" if steps.start else ""
        script += "\n".join([clean, start, prepare, steps.before_tests, invocation.script])

        with self.built.run(script, limits, files, services=False, is_disposable=is_disposable) as finished:
            try:
                outputs = read_outputs(finished)
            except TooMuchOutput:
                outputs = {}
            outcome = finished.outcome
        if starting in outputs:
            return Report(outcome, {}, Tripwire.NOT_REACHED, ended_properly=False, services_started=False)
        return _build_failure(outcome) if _BUILD_MARKER in outputs else invocation.read(outcome, outputs)


def _needs_a_copy(report: Report) -> bool:
    """On an overlay file system, renaming a folder of the checkout fails as if it crossed devices."""
    results = (*report.results.values(), *report.load_errors.values())
    return any(
        "cross-device link" in text for text in (report.outcome.log, *(each.message for each in results))
    )


def _of_whole_tests(selection: Selection) -> Selection:
    """No runner can choose a numbered case."""
    tests = selection.tests and list(dict.fromkeys(map(whole_test, selection.tests)))
    without = [test for test in selection.without if whole_test(test) == test]
    return replace(selection, tests=tests, without=without)


def _build_failure(outcome: Outcome) -> Report:
    error = Result(Status.FAILED, "", cause=BUILD_FAILED, message=outcome.log[-1500:])
    return Report(outcome, {}, Tripwire.NOT_REACHED, ended_properly=False, load_errors={"": error})
