"""Find in a report the tests that were asked for, although their ids may differ from run to run.

An id can hold a random value, or a name or a number that comes from the code under test.
"""

from collections.abc import Callable, Collection
from dataclasses import replace

from corpus.task import Tests
from env_recipes.runners.base import Report, Result, Status, Tripwire, worst
from env_recipes.runners.cases import enclosing_tests, whole_test


def matched(
    report: Report, tests: Tests, known: Collection[str] | None, run_files: Callable[[list[str]], Report]
) -> Report:
    """The report, with a result under each id of `tests` that has a counterpart in it.

    `known` are all the ids that were seen with the real fix; with None, only equal ids match.
    `run_files` is needed where a test was not run because it was chosen by its id.
    """
    report = _with_counterparts(report, tests, known)
    files = [file for file in tests if any(report.result(test, file) is None for test in tests[file])]
    if known is None or not files or not report.is_sound:
        return report
    whole = _with_counterparts(run_files(files), {file: tests[file] for file in files}, known)
    outcome = replace(
        whole.outcome,
        log=f"{report.outcome.log}\n{whole.outcome.log}",
        seconds=report.outcome.seconds + whole.outcome.seconds,
    )
    return replace(
        whole,
        outcome=outcome,
        results={**report.results, **whole.results},
        load_errors={**report.load_errors, **whole.load_errors},
        tripwire=report.tripwire if whole.tripwire is Tripwire.NOT_SET else whole.tripwire,
    )


def _with_counterparts(report: Report, tests: Tests, known: Collection[str] | None) -> Report:
    found: dict[str, Result] = {}
    for file, in_file in tests.items():
        missing = [test for test in in_file if test not in report.results]
        named = [test for test in missing if whole_test(test) == test]
        if named and known is not None and (result := _under_other_ids(report, file, known, len(named))):
            found |= dict.fromkeys(named, result)
        # A test that fails early never reaches its later cases.
        for test in missing:
            outer = next(filter(None, map(report.results.get, enclosing_tests(test))), None)
            if outer and outer.status is Status.FAILED:
                found.setdefault(test, outer)
    return replace(report, results={**report.results, **found}) if found else report


def _under_other_ids(report: Report, file: str, known: Collection[str], missing: int) -> Result | None:
    """A file's unknown tests stand together for its missing ones. They pass only if there are as many."""
    unknown = [
        result
        for test, result in report.results.items()
        if result.file == file and test not in known and whole_test(test) == test
        if result.status in (Status.PASSED, Status.FAILED)
    ]
    result = worst(unknown) if unknown else None
    return result if result and (result.status is Status.FAILED or len(unknown) >= missing) else None
