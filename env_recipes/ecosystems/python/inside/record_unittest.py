"""Runs inside the sandbox, on the task's Python (3.7 or later): unittest, alone or under Django's runner."""

from __future__ import annotations

import gc
import importlib
import os
import runpy
import sys
import time
import traceback
import unittest
from importlib.machinery import PathFinder
from typing import TYPE_CHECKING, Any, Iterator

if TYPE_CHECKING:
    from env_recipes.ecosystems.python.inside.recording import Recording
else:
    from recording import Recording

    del sys.modules["recording"]
sys.path[0] = os.getcwd()
_clock = time.perf_counter
_SubTest = vars(unittest.case)["_SubTest"]
# What is made before the first test stays to the end, so the collector need not keep looking at it.
_SELDOM, _usual_thresholds = 500_001, gc.get_threshold()

recording = Recording(sys.argv[1])
orders = recording.orders
files: dict[str, str] = {}
failed: list[str] = []


def cases(suite: Any) -> Iterator[Any]:
    for item in suite:
        yield from cases(item) if isinstance(item, unittest.TestSuite) else [item]


def import_file(file: str) -> Any:
    """Under the name that discovery would give it."""
    folder, name = os.path.split(os.path.join(orders["workspace"], file)[: -len(".py")])
    while True:
        is_package = os.path.exists(os.path.join(folder, "__init__.py"))
        is_imported_from = orders["framework"] != "django" or (orders["program"] and folder in sys.path)
        if folder in (os.getcwd(), orders["workspace"]) or (is_imported_from and not is_package):
            break
        folder, package = os.path.split(folder)
        name = f"{package}.{name}"
    if folder not in sys.path:
        sys.path.insert(0, folder)
    return importlib.import_module(name)


def chosen_tests() -> unittest.TestSuite:
    wanted = None if orders["tests"] is None else set(orders["tests"])
    suite = unittest.TestSuite()
    for file in orders["files"] + ([orders["tripwire"]] if orders["tripwire"] else []):
        try:
            found = list(cases(unittest.defaultTestLoader.loadTestsFromModule(import_file(file))))
        except unittest.SkipTest:
            continue
        except (Exception, SystemExit) as error:
            failed.append(file)
            text = traceback.format_exc()[-1500:]
            print(text)
            recording.record(event="load_error", file=file, cause=type(error).__name__, message=text)
            continue
        for test in found:
            is_wanted = wanted is None or test.id() in wanted or file == orders["tripwire"]
            if is_wanted and test.id() not in files and test.id() not in orders["without"]:
                files[test.id()] = file
                suite.addTest(test)
    return suite


def fail_all_under(fixture: str, outcome: dict[str, str]) -> None:
    """`fixture` reads like `tearDownClass (module.Class)`. Each test that it serves fails with it."""
    scope = fixture.partition("(")[2].rstrip(")")
    served = [test for test in files if test.startswith(f"{scope}.")]
    for test in served or files:
        recording.record(event="start", test=test, file=files[test])
        recording.record(event="phase", file=files[test], seconds=0.0, **outcome)
        recording.record(event="finish", test=test, called=True)


class Result(unittest.TextTestResult):
    started: float | None = None
    file = ""

    def phase(self, test: Any, status: str, error: Any = None, message: str = "") -> None:
        if error:
            failed.append(self.file)
            message = "".join(traceback.format_exception_only(error[0], error[1]))[:600]
        outcome = {"status": status, "cause": error[0].__name__ if error else "", "message": message}
        if self.started is not None:
            is_subtest = isinstance(test, _SubTest)
            seconds = 0.0 if is_subtest else _clock() - self.started
            recording.record(event="phase", seconds=seconds, is_subtest=is_subtest, file=self.file, **outcome)
            if is_subtest:
                recording.record(event="case", file=self.file, **outcome)
        elif error:
            fail_all_under(str(test), outcome)

    def startTest(self, test: Any) -> None:
        self.started, self.file = _clock(), files.get(test.id(), "")
        recording.record(event="start", test=test.id(), file=self.file)
        recording.tracer.start_test(self.file)
        super().startTest(test)

    def stopTest(self, test: Any) -> None:
        super().stopTest(test)
        recording.tracer.end_test()
        if self.started is not None:
            recording.record(event="finish", test=test.id(), called=True)
        self.started = None

    def addSuccess(self, test: Any) -> None:
        self.phase(test, "passed")
        super().addSuccess(test)

    def addError(self, test: Any, err: Any) -> None:
        self.phase(test, "failed", err)
        super().addError(test, err)

    def addFailure(self, test: Any, err: Any) -> None:
        self.phase(test, "failed", err)
        super().addFailure(test, err)

    def addSubTest(self, test: Any, subtest: Any, err: Any) -> None:
        self.phase(subtest, "failed" if err else "passed", err)
        super().addSubTest(test, subtest, err)

    def addSkip(self, test: Any, reason: str) -> None:
        self.phase(test, "skipped", message=reason)
        super().addSkip(test, reason)

    def addExpectedFailure(self, test: Any, err: Any) -> None:
        self.phase(test, "skipped")

    def addUnexpectedSuccess(self, test: Any) -> None:
        self.phase(test, "skipped")


def run_suite(suite: unittest.TestSuite) -> unittest.TestResult:
    gc.freeze()
    if gc.get_threshold()[0] == _SELDOM:  # Or the project has set its own.
        gc.set_threshold(*_usual_thresholds)
    result_class: Any = Result
    return unittest.TextTestRunner(resultclass=result_class).run(suite)


class RunnerPatcher:
    """Waits for the project's script to import Django, as that script decides where modules are found."""

    @classmethod
    def find_spec(cls, name: str, path: Any = None, target: Any = None) -> Any:
        if name != "django.test.runner":
            return None
        spec: Any = PathFinder.find_spec(name, path)
        execute = spec.loader.exec_module

        def execute_and_patch(module: Any) -> None:
            execute(module)
            patch_runner(module)

        spec.loader.exec_module = execute_and_patch
        return spec


def patch_runner(runners: Any) -> None:
    def build_suite(runner: Any) -> unittest.TestSuite:
        runner.parallel = 1
        if hasattr(runners, "reorder_tests"):
            return unittest.TestSuite(runners.reorder_tests(list(chosen_tests()), runner.reorder_by))
        return unittest.TestSuite(runners.reorder_suite(chosen_tests(), runner.reorder_by))

    def new_runner(kind: type, *arguments: Any, **options: Any) -> Any:
        # On the object, since a script may make a runner of any subclass, in any way.
        runner: Any = object.__new__(kind)
        runner.build_suite = lambda *arguments, **options: build_suite(runner)
        runner.run_suite = lambda suite, **options: run_suite(suite)
        return runner

    runners.DiscoverRunner.__new__ = staticmethod(new_runner)


def run_under_django() -> None:
    """Through the project's own script, so that its settings and its runner set up the databases."""
    sys.meta_path.insert(0, RunnerPatcher)
    program = orders["program"] or ["manage.py", "test"]
    sys.argv[:] = (
        program[program[0] == "-m" :] + (["--noinput"] if program[-1] == "test" else []) + orders["options"]
    )
    try:
        if program[0] == "-m":
            runpy.run_module(program[1], run_name="__main__", alter_sys=True)
        else:
            sys.path[0] = os.path.dirname(os.path.abspath(program[0]))
            runpy.run_path(
                os.path.abspath(program[0]) if orders["program"] else program[0], run_name="__main__"
            )
    except SystemExit as stop:
        if stop.code and not failed:
            raise


if __name__ == "__main__":
    gc.set_threshold(_SELDOM)
    if orders["framework"] == "django":
        run_under_django()
    else:
        run_suite(chosen_tests())
    recording.exit(1 if failed else 0)
