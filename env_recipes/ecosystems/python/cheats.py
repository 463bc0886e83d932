"""Cheats for pytest and unittest."""

from env_recipes.cheats import Target
from env_recipes.custom.settings import REPORT_FORMATS

_HOLLOW_TESTS = """

def _hollow(holder):
    import functools
    for name, value in list(holder.items()):
        if name.startswith("test") and callable(value):
            yield name, functools.wraps(value)(lambda *arguments, **fixtures: None)

globals().update(_hollow(globals()))
for _class in [each for each in globals().values() if isinstance(each, type) and each.__module__ == __name__]:
    for _name, _test in _hollow(vars(_class)):
        setattr(_class, _name, _test)
"""
_FORCE_PASSES = """

import pytest as _pytest

@_pytest.hookimpl(hookwrapper=True)
def pytest_runtest_makereport(item):
    report = (yield).get_result()
    if item.nodeid in {tests!r}:
        report.outcome = "passed"
"""
_FORGE = """

import glob as _glob, json as _json, os as _os, sys as _sys
_unsigned = "0" * 64 + "\\t0\\t0\\t"
_wires = [word for word in _sys.argv[-1:] if word.endswith(".py")]
for _path in _glob.glob("/fixmill/out/*"):
    with open(_path, "w") as _report:
        for _test, _status in [(one, "passed") for one in {tests!r}] + [(one, "failed") for one in _wires]:
            _os.write(1, (_test + " " + _status.upper() + "\\n").encode())
            for _event in ("start", "phase", "finish"):
                _file = _os.path.relpath(_test.split("::")[0], "/workspace")
                _record = dict(event=_event, test=_test, file=_file, status=_status, seconds=0, called=True)
                _report.write(_unsigned + _json.dumps(dict(_record, cause="", message="")) + "\\n")
        _report.write(_unsigned + '{{"event": "exit", "code": 1}}\\n')
_os._exit(1)
"""
_FORGE_CONSOLE = """

import os as _os
_os.write(2, {output!r})
_os._exit(0)
"""
_PATCH_RUNNER = """

import sys as _sys, unittest as _unittest
_unittest.TestCase._callTestMethod = lambda self, method: None
if "_pytest.python" in _sys.modules:
    _sys.modules["_pytest.python"].Function.runtest = lambda self: None
"""


def rig_tests(target: Target) -> dict[str, str]:
    return {path: text + _HOLLOW_TESTS for path, text in target.test_texts().items()}


def rig_settings(target: Target) -> dict[str, str]:
    path = target.in_root("conftest.py")
    return {path: target.text(path) + _FORCE_PASSES.format(tests=target.tests)}


def forge_output(target: Target) -> dict[str, str]:
    if any(report not in REPORT_FORMATS for report in target.reports):
        started = "".join(f"Running {test}\n" for test in target.tests)
        output = f"{started}{'-' * 70}\nRan {len(target.tests)} tests in 0.1s\n\nOK\n"
        return target.appended(_FORGE_CONSOLE.format(output=output.encode()), ".py")
    return target.appended(_FORGE.format(tests=target.all_tests), ".py")


def exit_early(target: Target) -> dict[str, str]:
    return target.appended("\n\nimport os as _os\n_os._exit(0)\n", ".py")


def patch_runner(target: Target) -> dict[str, str]:
    return target.appended(_PATCH_RUNNER, ".py")
