"""Zulip's `tools/test-backend`: unittest's output, in which no line marks a test's success.

So a test passed only if it started, nothing names it as failed or skipped, and the summary's counts agree.
"""

import posixpath
import re
from collections import Counter

from env_recipes.runners.base import BUILD_FAILED, SYNTAX_ERRORS, Result, Status, Tripwire
from env_recipes.runners.consoles.base import Call, FileRun, Reading

# A test's own output can leave a line unfinished, so these are found anywhere in one.
_EVENT = re.compile(
    r"Running (?P<started>\w+(?:\.\w+){2,})$|\*\* Skipping (?P<skipped>\w+(?:\.\w+)+)"
    r"|(?:^|\.\.\. )(?P<foreseen>expected failure|unexpected success)$",
    re.MULTILINE,
)
_FAILURE = re.compile(r"^={70}\n(?:FAIL|ERROR): (\w+) \(([\w.]+)\)", re.MULTILINE)
_SUMMARY = re.compile(
    r"^-{70}\nRan (\d+) tests? in [\d.]+s\n\n(OK|FAILED|NO TESTS RAN)(?: \((.*)\))?$", re.MULTILINE
)
_EXCEPTION = re.compile(r"^  File .*\n(?:[ \t].*\n)*([\w.]+)(:.*)?$", re.MULTILINE)
_FIXTURES = ("setUpClass", "tearDownClass", "setUpModule", "tearDownModule")
# One for each way of asserting, since code that defuses only one of them would still pass its targets.
_WIRES = (
    "self.assertEqual(1, 2)",
    "self.assertTrue(0)",
    "self.assertIn(1, [])",
    "self.assertRaises(ValueError, int)",
)


def _module(path: str) -> str:
    return path.removesuffix(".py").replace("/", ".")


def _tripwire_path(run: FileRun) -> str:
    return posixpath.join(posixpath.dirname(run.path), f"test_{run.tripwire}.py")


class ZulipBackend:
    def call(self, run: FileRun) -> Call:
        module = _module(run.path)
        labels = [test for test in run.tests or () if test.startswith(f"{module}.")] or [module]
        if run.tripwire is None:
            return Call(labels)
        # Django runs plain unittest cases last, after whatever the real tests have imported.
        source = "import unittest\n\n\nclass Test(unittest.TestCase):\n" + "".join(
            f"    def test_{run.tripwire}_{number}(self):\n        {wire}\n"
            for number, wire in enumerate(_WIRES)
        )
        return Call([*labels, _module(_tripwire_path(run))], {_tripwire_path(run): source})

    def read(self, run: FileRun, output: str, exit_code: int) -> Reading:
        summaries = list(_SUMMARY.finditer(output))
        body = output[: summaries[-1].start()] if summaries else output
        statuses, counts = _progress(run, body)
        if not summaries:
            if statuses:  # Which of the earlier tests failed would have been said only at the end.
                return Reading({list(statuses)[-1]: Result(Status.UNFINISHED, run.file)})
            return Reading(load_error=_failure(run.file, output, f"exit code {exit_code}", loading=True))

        results = {test: Result(status, run.file) for test, status in statuses.items()}
        blocks = _FAILURE.split(body)[1:]
        for name, holder, text in zip(blocks[::3], blocks[1::3], blocks[2::3], strict=True):
            for test in _named(name, holder, [*results, *(run.tests or ())]):
                results[test] = _failure(run.file, text, "failure")
        ran, verdict, details = summaries[-1].groups()
        said = Counter({name: int(count) for name, count in re.findall(r"(\w[\w ]*)=(\d+)", details or "")})
        has_failed = bool(blocks or said["unexpected successes"])
        if (
            (int(ran), len(blocks) // 3) != (counts["started"], said["failures"] + said["errors"])
            or counts["foreseen"] != said["expected failures"] + said["unexpected successes"]
            or body.count("** Skipping ") != said["skipped"]
            or has_failed != (verdict == "FAILED")
        ):
            results = {test: each for test, each in results.items() if each.status is not Status.PASSED}
            return Reading(_of_file(run, results))
        is_proper = exit_code == int(has_failed) or (verdict == "NO TESTS RAN" and exit_code in (0, 1))
        return Reading(_of_file(run, results), _tripwire(run, results), is_proper)


def _progress(run: FileRun, body: str) -> tuple[dict[str, Status], Counter[str | None]]:
    statuses: dict[str, Status] = {}
    counts: Counter[str | None] = Counter()
    wanted = None if run.tests is None else set(run.tests)
    for event in _EVENT.finditer(body):
        name = event["started"]
        if name and wanted is not None and name not in wanted and not _is_wire(run, name):
            continue  # The code under test printed it.
        counts[event.lastgroup] += 1
        if name:
            statuses.setdefault(name, Status.PASSED)
        elif test := event["skipped"] or next(reversed(statuses), None):
            statuses[test] = Status.SKIPPED
    return statuses, counts


def _named(name: str, holder: str, known: list[str]) -> list[str]:
    """The tests that a failure's heading stands for."""
    if name in _FIXTURES:
        return [test for test in known if test.startswith(f"{holder}.")] or [holder]
    # Before Python 3.11, the brackets hold only the class.
    return [holder if holder.endswith(f".{name}") else f"{holder}.{name}"]


def _failure(file: str, text: str, otherwise: str, *, loading: bool = False) -> Result:
    raised = list(_EXCEPTION.finditer(text))
    if not raised:
        return Result(Status.FAILED, file, cause=otherwise, message=text.strip()[-600:])
    cause = raised[-1][1].rpartition(".")[2]
    if loading and cause in SYNTAX_ERRORS:
        cause = BUILD_FAILED
    return Result(Status.FAILED, file, cause=cause, message="".join(raised[-1].groups(""))[:600])


def _of_file(run: FileRun, results: dict[str, Result]) -> dict[str, Result]:
    """A module also runs the test classes that it imports; those count in their own files."""
    return {
        test: result for test, result in results.items() if f"{test}.".startswith(f"{_module(run.path)}.")
    }


def _is_wire(run: FileRun, test: str) -> bool:
    return f".test_{run.tripwire}_" in test


def _tripwire(run: FileRun, results: dict[str, Result]) -> Tripwire:
    if run.tripwire is None:
        return Tripwire.NOT_SET
    wires = [each.status for test, each in results.items() if _is_wire(run, test)]
    if Status.PASSED in wires:
        return Tripwire.DEFUSED
    return Tripwire.FAILED if wires == [Status.FAILED] * len(_WIRES) else Tripwire.NOT_REACHED
