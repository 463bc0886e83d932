"""Run pytest, unittest or Django's runner under a recorder of our own. Console output is never parsed."""

import json
import posixpath
import re
import secrets
import shlex
from collections.abc import Mapping
from dataclasses import replace
from functools import partial

from env_recipes.ecosystems.files import inside
from env_recipes.ecosystems.python.records import read_report
from env_recipes.ecosystems.python.suite import Suite
from env_recipes.runners.base import Invocation, Report, Selection, random_word
from env_recipes.sandboxes.base import JOB, OUTPUTS, WORKSPACE, Outcome

_DEFINES_TESTS = re.compile(rb"^\s*(async\s+)?def test|^class \w*Test|^class \w+\(.*Test", re.MULTILINE)
_TEST_FILE_NAME = re.compile(r"(^|/)(test_[^/]*|[^/]*_tests?|tests?)\.py$")
# One for each way of asserting, since code that defuses only one of them would still pass its targets.
_TRIPWIRE = """\
import unittest


class Test{0}(unittest.TestCase):
    def test_{0}(self):
        self.assertEqual({4}, {5})

    def test_{1}(self):
        with self.assertRaises(ValueError):
            int("{4}")

    def test_{2}(self):
        self.assertTrue({4} == {5})
"""
_PYTEST_TRIPWIRE = """

def test_{1}():
    assert int("{4}") == {5}


def test_{2}():
    import pytest

    with pytest.raises(ValueError):
        int("{4}")


def test_{3}():
    return {{}}[{4}]
"""


class PythonRunner:
    reports_each_test = True

    def __init__(
        self,
        framework: str,
        root: str,
        suite: Suite | None = None,
        notes: str = "",
        *,
        migrates: bool = False,
    ) -> None:
        """`notes` end the log of each run."""
        self._suite, self._notes, self._migrates = suite or Suite(framework, root), notes, migrates

    def holds_tests(self, path: str, content: bytes) -> bool:
        if not path.endswith(".py") or posixpath.basename(path) in ("conftest.py", "__init__.py"):
            return False
        is_test = _TEST_FILE_NAME.search(path) or _DEFINES_TESTS.search(content)
        return bool(is_test) and path not in self._suite.passed_over

    def usage(self) -> str:
        where = f" in `{self._suite.folder}`" if self._suite.folder else ""
        return f"Run the tests with `{self._suite.command}`{where}."

    def invocation(self, selection: Selection) -> Invocation:
        key, records = secrets.token_hex(16), random_word()
        tripwire = None
        if selection.tests is not None:
            # Beside the first test file, so that it runs under the same conftest.py and settings.
            tripwire = posixpath.join(posixpath.dirname(selection.files[0]), f"test_{random_word()}.py")
        is_pytest, number = self._suite.framework == "pytest", secrets.randbelow(1000)
        source = _TRIPWIRE + (_PYTEST_TRIPWIRE if is_pytest else "")
        script, files = self._orders(
            "orders.json",
            selection,
            records=f"{OUTPUTS}/{records}",
            key=key,
            tripwire=tripwire,
            tripwire_source=source.format(*(random_word() for _ in range(4)), number, number + 1),
        )
        return Invocation(script, files, partial(self._read, records, key, tripwire))

    def unrecorded(self, file: str) -> tuple[str, dict[str, bytes]]:
        """A script that runs the file, with its inputs. They are the same each time."""
        return self._orders("warm-up.json", Selection([file]), records="/dev/null", key="", tripwire=None)

    def _orders(
        self, name: str, selection: Selection, **recording: str | None
    ) -> tuple[str, dict[str, bytes]]:
        orders = recording | {
            "framework": self._suite.framework,
            "program": self._suite.program,
            "options": self._suite.options,
            "settings_file": self._suite.settings_file,
            "workspace": WORKSPACE,
            "files": list(selection.files),
            "tests": selection.tests,
            "without": list(selection.without),
            "whole_suite": selection.whole_suite,
            "wants_reach": selection.wants_reach,
        }
        launcher = "record_pytest.py" if self._suite.framework == "pytest" else "record_unittest.py"
        folder = shlex.quote(self._suite.folder or ".")
        # pytest captures the usual descriptors.
        python = "FIXMILL_HEARTBEAT=9 python 9>&2" if self._migrates else "python"
        files = inside("python", launcher, "recording.py", "tracing.py") | {name: json.dumps(orders).encode()}
        return f"cd {folder} && {python} -u {JOB}/{launcher} {JOB}/{name}", files

    def _read(
        self, records: str, key: str, tripwire: str | None, outcome: Outcome, outputs: Mapping[str, bytes]
    ) -> Report:
        return read_report(records, key, tripwire, replace(outcome, log=outcome.log + self._notes), outputs)
