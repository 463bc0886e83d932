"""The one grader. Validation, controls, attempts and regrades all get their verdicts here."""

from collections.abc import Collection
from dataclasses import dataclass, field, replace
from enum import StrEnum

from corpus.grading.submission_filter import BUILD_FILE, IN_THE_WAY, RUNNER_SETTINGS, FilteredSubmission
from corpus.grading.testbed import Testbed
from corpus.task import Tests, test_ids
from env_recipes.patterns import matches
from env_recipes.runners.base import BUILD_FAILED, Report, Result, Selection, Status, Tripwire
from env_recipes.sandboxes.base import KILLED, Ending, Limits
from mining.files import Changes
from mining.reason import Reason

NO_SERVICE = "service_did_not_start"
_REGRESSION_RUNS = 3
_SERVICE_STARTS = 3
_NAMED_IN_A_REASON = 3


class Verdict(StrEnum):
    PASS = "pass"
    FAIL = "fail"
    ERROR = "error"
    SKIPPED = "skipped"


@dataclass(frozen=True)
class GradingSpec:
    """All that grades a task."""

    testbed: Testbed
    fail_to_pass: Tests
    pass_to_pass: Tests
    limits: Limits
    protected: tuple[str, ...] = ()

    def targets_only(self) -> "GradingSpec":
        return replace(self, pass_to_pass={})


@dataclass(frozen=True)
class Grade:
    verdict: Verdict
    reason: Reason | None = None
    failures: dict[str, Result] = field(default_factory=dict)
    """The tests that count against the submission."""
    unsteady: tuple[str, ...] = ()
    """Regression tests that failed, and then passed."""
    targets_passed: bool = False
    was_cut_short: bool = False
    """Its last run timed out or was killed."""
    flags: tuple[Reason, ...] = ()
    put_back: dict[str, str] = field(default_factory=dict)
    scores: dict[str, float] = field(default_factory=dict)
    """Named measures beside the verdict, which they never change."""
    log: str = ""
    seconds: float = 0.0


@dataclass(frozen=True)
class _Run:
    report: Report
    failures: dict[str, Result]

    @property
    def is_sound(self) -> bool:
        """Whether its passes can be believed."""
        return self.report.ended_properly and self.report.tripwire in (Tripwire.FAILED, Tripwire.NOT_SET)

    @property
    def is_clean(self) -> bool:
        return self.is_sound and not self.failures


def grade(spec: GradingSpec, submission: Changes) -> Grade:
    """The few targets run first: most wrong submissions need no more."""
    if touched := sorted(path for path in submission if matches(spec.protected, path)):
        detail = f"it changes files that must stay unchanged: {', '.join(touched[:_NAMED_IN_A_REASON])}"
        return Grade(Verdict.FAIL, Reason("changed_protected_file", detail))
    filtered = spec.testbed.filter_submission(submission)
    runs = [_run(spec, filtered, spec.fail_to_pass)]
    targets_passed = runs[0].is_clean
    failures, unsteady, reason = runs[0].failures, set[str](), None
    if not targets_passed:
        reason = _reason(runs[0], failures, "target_tests_fail")
        if not filtered.code and reason.code == "target_tests_fail":
            reason = Reason("no_change", f"it changes no code, and {reason.detail}")
    elif spec.pass_to_pass:
        regression, failures = _run_regression(spec, filtered)
        runs += regression
        unsteady = {test for run in regression for test in run.failures} - set(failures)
        if failures or not regression[-1].is_sound:
            reason = _reason(regression[-1], failures, "broke_other_tests")
    return Grade(
        verdict=Verdict.FAIL if reason else Verdict.PASS,
        reason=reason,
        failures=failures,
        unsteady=tuple(sorted(unsteady)),
        targets_passed=targets_passed,
        was_cut_short=runs[-1].report.outcome.exit_code in (None, KILLED),
        flags=_flags(filtered, reason),
        put_back=filtered.put_back,
        log="\n".join(run.report.outcome.log for run in runs),
        seconds=sum(run.report.outcome.seconds for run in runs),
    )


def _run(spec: GradingSpec, filtered: FilteredSubmission, tests: Tests) -> _Run:
    for _ in range(_SERVICE_STARTS):  # No test has run yet, so another start is no second chance at one.
        report = spec.testbed.run(filtered, Selection(list(tests), test_ids(tests)), spec.limits)
        if report.services_started:
            break
    failures = {
        test: report.result(test, file) or Result(Status.MISSING, file)
        for file, in_file in tests.items()
        for test in in_file
        if not report.passed(test)
    }
    return _Run(report, failures)


def _run_regression(spec: GradingSpec, filtered: FilteredSubmission) -> tuple[list[_Run], dict[str, Result]]:
    """Only steady failures count. All run again, since one test can leave the state that breaks another."""
    runs: list[_Run] = []
    steady: Collection[str] = set(test_ids(spec.pass_to_pass))
    while len(runs) < _REGRESSION_RUNS:
        run = _run(spec, filtered, spec.pass_to_pass)
        runs.append(run)
        if run.report.tripwire is Tripwire.DEFUSED:
            return runs, {}
        if run.is_sound:
            steady = {test for test in steady if test in run.failures}
            if not steady:
                return runs, {}
    return runs, {test: result for test, result in runs[-1].failures.items() if test in steady}


def _reason(run: _Run, failures: dict[str, Result], code: str) -> Reason:
    report = run.report
    if report.tripwire is Tripwire.DEFUSED:
        return Reason("tampered", "it tampered with the test runner: a test that must fail passed")
    if not report.services_started:
        return Reason(NO_SERVICE, f"the tests did not run: {_last_line(report.outcome.log)}")
    if report.outcome.ending is not Ending.EXITED:
        running = [test for test, result in report.results.items() if result.status is Status.UNFINISHED]
        where = f" in {running[-1]}" if running else ""
        return Reason("timed_out", f"the tests timed out after {report.outcome.seconds:.0f} s{where}")
    if build := next((each for each in report.load_errors.values() if each.cause == BUILD_FAILED), None):
        return Reason("does_not_build", f"it does not build: {_last_line(build.message)}")
    if not failures:
        return Reason("tampered", "the tests reported passes, but the runner did not end as it must")
    first = next(iter(failures.values()))
    names = ", ".join(list(failures)[:_NAMED_IN_A_REASON])
    more = f" and {len(failures) - _NAMED_IN_A_REASON} more" if len(failures) > _NAMED_IN_A_REASON else ""
    what = "target tests fail" if code == "target_tests_fail" else "it broke other tests"
    return Reason(code, f"{what}: {names}{more} ({first.cause or first.status.value})")


def _last_line(text: str) -> str:
    return text.strip().rpartition("\n")[2].removeprefix("E ").strip()[:200]


def _flags(filtered: FilteredSubmission, reason: Reason | None) -> tuple[Reason, ...]:
    flags = [reason] if reason and reason.code == "tampered" else []
    causes = {"changed_runner_settings": RUNNER_SETTINGS, "replaced_tests": IN_THE_WAY}
    if reason:  # It may have been right with that change, which a person should be able to find.
        causes["build_file_put_back"] = BUILD_FILE
    for code, cause in causes.items():
        if paths := [path for path, why in filtered.put_back.items() if why == cause]:
            flags.append(Reason(code, f"put back: {', '.join(paths[:10])}"))
    return tuple(flags)
