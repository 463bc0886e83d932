"""Read the reports that any test command can write: JUnit XML and TAP."""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from env_recipes.runners.base import Result, Status, worst

_TAP_LINE = re.compile(r"( *)(not )?ok\b *(\d*)(?: *-)? *(.*?)(?: *(?<!\\)# *(?i:(skip|todo))\b.*)?")
_TAP_PLAN = re.compile(r"1\.\.(\d+)\b.*")
# CTest, GoogleTest and others say these in an attribute, and need add no element.
_MARKED = {
    **dict.fromkeys(("notrun", "not_run", "disabled", "suppressed", "skipped", "ignored"), Status.SKIPPED),
    **dict.fromkeys(("pending", "undefined", "untested", "todo"), Status.SKIPPED),
    **dict.fromkeys(("fail", "failed", "failure", "error"), Status.FAILED),
}


def _numbered(cases: Iterable[tuple[str, Result]]) -> dict[str, Result]:
    """Two tests can have one name, and the one must not hide the other."""
    results: dict[str, Result] = {}
    for name, result in cases:
        unique, count = name, 1
        while unique in results:
            count += 1
            unique = f"{name} ({count})"
        results[unique] = result
    return results


class JUnitCase(NamedTuple):
    class_name: str
    name: str
    result: Result
    details: str
    """A failure's whole text, such as its stack trace."""


def read_junit(documents: Iterable[bytes], file: str) -> dict[str, Result]:
    """Raises ValueError."""
    cases = (case for document in documents for case in junit_cases(document, file))
    return _numbered(("::".join(filter(None, [case.class_name, case.name])), case.result) for case in cases)


def junit_cases(document: bytes, file: str) -> list[JUnitCase]:
    """Raises ValueError."""
    import junitparser  # Slow to import.

    try:
        report = junitparser.JUnitXml.fromstring(document)
    except (SyntaxError, junitparser.JUnitXmlError) as error:
        raise ValueError(f"it is not JUnit XML: {error}") from error
    found = []
    for case in (case for suite in report for case in suite):
        bad = next((each for each in case.result if not isinstance(each, junitparser.Skipped)), None)
        marks = (case._elem.get(name, "").lower() for name in ("status", "result"))
        marked = [Result(_MARKED[mark], file) for mark in marks if mark in _MARKED]
        result, details = worst([Result(Status.SKIPPED if case.result else Status.PASSED, file), *marked]), ""
        if bad is not None:
            cause = bad.type or type(bad).__name__.lower()
            result = Result(Status.FAILED, file, cause=cause, message=(bad.message or "")[:600])
            details = bad.text or bad.message or ""
        found.append(JUnitCase(case.classname or "", case.name or "", result, details))
    return found


def read_tap(documents: Iterable[bytes], file: str) -> dict[str, Result]:
    """Raises ValueError. A subtest is named `TEST > SUBTEST`."""
    lines = [
        line.rstrip() for document in documents for line in document.decode(errors="replace").split("\n")
    ]
    # A test's line comes after those of its subtests, which are indented.
    found: list[tuple[int, list[tuple[str, Result]]]] = []
    for match in filter(None, map(_TAP_LINE.fullmatch, _outside_diagnostics(lines))):
        indent, failed, number, name, directive = match.groups()
        status = Status.SKIPPED if directive else Status.FAILED if failed else Status.PASSED
        subtests: list[tuple[str, Result]] = []
        while found and found[-1][0] > len(indent):
            subtests[:0] = ((f"{name or number} > {inner}", result) for inner, result in found.pop()[1])
        result = Result(status, file, cause="not ok" if status is Status.FAILED else "")
        found.append((len(indent), [(name or number, result), *subtests]))
    tests = [cases for indent, cases in found if not indent]
    planned = sum(int(match[1]) for match in filter(None, map(_TAP_PLAN.fullmatch, lines)))
    if planned != len(tests):
        raise ValueError(f"its plan promises {planned} tests, and it reports {len(tests)}")
    return _numbered(case for cases in tests for case in cases)


def _outside_diagnostics(lines: Iterable[str]) -> Iterator[str]:
    """A block of YAML can quote a line that begins with `ok`."""
    indent = None
    for line in lines:
        if indent is not None and (not line or line.startswith(indent)):
            indent = None if line == f"{indent}..." else indent
            continue
        indent = line.removesuffix("---") if line.endswith(" ---") and line.strip() == "---" else None
        yield line
