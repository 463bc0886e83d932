"""Find in a report the tests that were asked for, although their ids may differ from run to run.

An id can hold a random value, or a name or a number that comes from the code under test.
"""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable
from dataclasses import replace

from corpus.proof import Tests, test_ids
from env_recipes.runners.base import Report, Result, Status, Tripwire, worst
from env_recipes.runners.cases import enclosing_tests, is_numbered_case, whole_test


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
    found = {} if known is None else _renamed(report, tests, known) | _renumbered(report, tests, known)
    # A test that fails early never reaches its later cases.
    for test in (test for test in test_ids(tests) if test not in report.results):
        outer = next(filter(None, map(report.results.get, enclosing_tests(test))), None)
        if outer and outer.status is Status.FAILED:
            found.setdefault(test, outer)
    return replace(report, results={**report.results, **found}) if found else report


def _renamed(report: Report, tests: Tests, known: Collection[str]) -> dict[str, Result]:
    """A test's unknown cases stand together for its missing ones. They pass only if there are as many."""

    def group(file: str, test: str) -> tuple[str, str]:
        """Where the id does not show a test that it is a case of, its whole file is the group."""
        if test.endswith("]"):
            return file, test.partition("[")[0]
        return file, next((outer for outer in enclosing_tests(test) if outer in known), "")

    missing, unknown = defaultdict(list), defaultdict(list)
    for file, in_file in tests.items():
        for test in (test for test in in_file if test not in report.results and whole_test(test) == test):
            missing[group(file, test)].append(test)
    for test, result in report.results.items() if missing else ():
        if test not in known and whole_test(test) == test and result.status in (Status.PASSED, Status.FAILED):
            unknown[group(result.file, test)].append(result)
    found: dict[str, Result] = {}
    for key in missing.keys() & unknown.keys():
        result = worst(unknown[key])
        if result.status is Status.FAILED or len(unknown[key]) >= len(missing[key]):
            found |= dict.fromkeys(missing[key], result)
    return found


def _renumbered(report: Report, tests: Tests, known: Collection[str]) -> dict[str, Result]:
    """Cases that come in another order pass if none fails, and as many pass as are known."""
    moved = [test for test in test_ids(tests) if is_numbered_case(test) and not report.passed(test)]
    found = {}
    for test in moved:
        whole = whole_test(test)
        results = (report.results[each] for each in _cases(whole, report.results))
        passes = [result for result in results if result.status is Status.PASSED]
        is_only_skipping = whole in report.results and report.results[whole].status is Status.SKIPPED
        if is_only_skipping and len(passes) >= len(_cases(whole, known)):
            found[test] = passes[0]
    return found


def _cases(whole: str, tests: Iterable[str]) -> list[str]:
    return [
        test
        for test in tests
        if test.startswith(whole) and is_numbered_case(test) and whole_test(test) == whole
    ]
