"""The cases of a test: its subtests, or its runs with different parameters."""

import re
from collections.abc import Sequence

from env_recipes.runners.base import Result

_NUMBER = re.compile(r" \[case #\d+\]$")
_BEFORE_A_CASE = re.compile(r"/| > | \[case #")


def numbered_cases(test: str, cases: Sequence[Result], first: int = 1) -> dict[str, Result]:
    """For a runner whose cases have no steady names, and whose test passes only if they all do."""
    return {f"{test} [case #{number}]": case for number, case in enumerate(cases, first)}


def whole_test(test: str) -> str:
    """A numbered case's test. Any other id stays as it is."""
    return _NUMBER.sub("", test)


def is_numbered_case(test: str) -> bool:
    """Not case 0, which is only what a test checks outside its cases."""
    return whole_test(test) != test and not test.endswith("#0]")


def enclosing_tests(test: str) -> list[str]:
    """The ids of which this could be a case, innermost first."""
    return [test[: found.start()] for found in _BEFORE_A_CASE.finditer(test)][::-1]
