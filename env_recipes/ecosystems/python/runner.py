"""Run pytest, unittest or Django's runner under a recorder of our own. Console output is never parsed."""

import json
import posixpath
import re
import secrets
import shlex
from functools import partial

from env_recipes.ecosystems.files import inside
from env_recipes.ecosystems.python.records import read_report
from env_recipes.runners.base import Invocation, Selection, random_word
from env_recipes.sandboxes.base import JOB, OUTPUTS, WORKSPACE

_DEFINES_TESTS = re.compile(rb"^\s*(async\s+)?def test|^class \w*Test|^class \w+\(.*Test", re.MULTILINE)
_TEST_FILE_NAME = re.compile(r"(^|/)(test_[^/]*|[^/]*_tests?|tests?)\.py$")
_COMMANDS = {
    "pytest": "python -m pytest",
    "unittest": "python -m unittest",
    "django": "python manage.py test",
}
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

    def __init__(self, framework: str, root: str) -> None:
        self._framework, self._root = framework, root

    def holds_tests(self, path: str, content: bytes) -> bool:
        if not path.endswith(".py") or posixpath.basename(path) in ("conftest.py", "__init__.py"):
            return False
        return bool(_TEST_FILE_NAME.search(path) or _DEFINES_TESTS.search(content))

    def usage(self) -> str:
        where = f" in `{self._root}`" if self._root else ""
        return f"Run the tests with `{_COMMANDS[self._framework]}`{where}."

    def invocation(self, selection: Selection) -> Invocation:
        key, records = secrets.token_hex(16), random_word()
        tripwire = None
        if selection.tests is not None:
            # Beside the first test file, so that it runs under the same conftest.py and settings.
            tripwire = posixpath.join(posixpath.dirname(selection.files[0]), f"test_{random_word()}.py")
        is_pytest, number = self._framework == "pytest", secrets.randbelow(1000)
        source = _TRIPWIRE + _PYTEST_TRIPWIRE * is_pytest
        orders = {
            "framework": self._framework,
            "workspace": WORKSPACE,
            "records": f"{OUTPUTS}/{records}",
            "key": key,
            "files": list(selection.files),
            "tests": selection.tests,
            "without": list(selection.without),
            "whole_suite": selection.whole_suite,
            "tripwire": tripwire,
            "tripwire_source": source.format(*(random_word() for _ in range(4)), number, number + 1),
        }
        launcher = "record_pytest.py" if is_pytest else "record_unittest.py"
        return Invocation(
            script=f"cd {shlex.quote(self._root or '.')} && python -u {JOB}/{launcher} {JOB}/orders.json",
            files=inside("python", launcher, "recording.py") | {"orders.json": json.dumps(orders).encode()},
            read=partial(read_report, records, key, tripwire),
        )
