"""Runs inside the sandbox, on the task's Python (3.7 or later) and pytest (3 or later)."""

from __future__ import annotations

import gc
import os
import re
import sys
import unittest
from contextlib import contextmanager, nullcontext
from typing import TYPE_CHECKING, Any, Generator

if TYPE_CHECKING:
    from env_recipes.ecosystems.python.inside.recording import Recording
else:
    from recording import Recording

    # Nothing in the folder of this script is of use to the tests.
    del sys.path[0], sys.modules["recording"]

# Before pytest, whose optional imports the workspace could supply: from here on the key is off the disk.
_recording = Recording(sys.argv[1])

import pytest  # noqa: E402

_relative = os.path.relpath  # Bound now, as tests patch it.
_EXCEPTION_LINE = re.compile(r"^E +([A-Za-z_][\w.]*)(?::|$)", re.MULTILINE)


class Recorder:
    def __init__(self, recording: Recording) -> None:
        self.orders, self.record, self.tracer = recording.orders, recording.record, recording.tracer
        self.files: dict[str, str] = {}
        self.causes: dict[str, str] = {}
        self.relative_paths: dict[str, str] = {}
        self.called = False
        self.item: Any = None

    def file_of(self, node: Any) -> str:
        path = str(getattr(node, "path", None) or node.fspath)
        if path not in self.relative_paths:
            relative = _relative(path, self.orders["workspace"])
            self.relative_paths[path] = "" if relative == "." else relative
        return self.relative_paths[path]

    def record_load_error(self, file: str, text: str) -> None:
        causes = _EXCEPTION_LINE.findall(text)
        self.record(event="load_error", file=file, cause=causes[-1] if causes else "", message=text[-1500:])

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_load_initial_conftests(self, early_config: Any) -> Generator[None, Any, None]:
        # First, as `python -m pytest` has it, but only now that the real pytest and its plug-ins are loaded.
        sys.path.insert(0, os.getcwd())
        # A coverage floor would fail every run of a part of the suite.
        early_config.known_args_namespace.no_cov = True
        early_config.known_args_namespace.no_cov_should_warn = False
        early_config.known_args_namespace.cov_source = []
        outcome = yield
        if outcome.excinfo:
            error = outcome.excinfo[1]
            cause = getattr(error, "cause", None) or getattr(error, "excinfo", (None, error))[1]
            self.record_load_error("", f"E   {type(cause).__name__}: {cause}")

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_cmdline_main(self, config: Any) -> Generator[None, Any, None]:
        # Whatever the project's settings say: one process, a steady order, and no early stop.
        steady = {
            "numprocesses": None,
            "dist": "no",
            "maxfail": 0,
            "randomly_reorganize": False,
            "usepdb": False,
        }
        for name, value in steady.items():
            if hasattr(config.option, name):
                setattr(config.option, name, value)
        yield

    def pytest_configure(self, config: Any) -> None:
        self.watch_subtests()
        # Added to the project's usual names, so that the regression tests are of both kinds.
        for option in filter(_names_test_files, self.orders["options"]):
            for pattern in option.rpartition("=")[2].split():
                config.addinivalue_line("python_files", pattern)

    @pytest.hookimpl(hookwrapper=True)
    def pytest_make_collect_report(self, collector: Any) -> Generator[None, Any, None]:
        outcome = yield
        if not outcome.excinfo and outcome.get_result().failed:
            self.record_load_error(self.file_of(collector), str(outcome.get_result().longrepr))

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_collection_modifyitems(self, items: list[Any]) -> Generator[None, Any, None]:
        wires = [item for item in items if self.file_of(item) == self.orders["tripwire"]]
        yield
        wanted = None if self.orders["tests"] is None else set(self.orders["tests"])
        unwanted = set(self.orders["without"]) | {item.nodeid for item in wires}
        rank = {file: index for index, file in enumerate(self.orders["files"])}
        chosen = [
            item
            for item in items
            if self.file_of(item) in rank
            and item.nodeid not in unwanted
            and (wanted is None or item.nodeid in wanted)
        ]
        items[:] = sorted(chosen, key=lambda item: rank[self.file_of(item)]) + wires

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_runtest_protocol(self, item: Any) -> Generator[None, Any, None]:
        test, file = item.nodeid, self.file_of(item)
        self.files[test], self.called, self.item = file, False, item
        self.record(event="start", test=test, file=file)
        self.tracer.start_test(file)
        outcome = yield
        self.tracer.end_test()
        if not outcome.excinfo:
            self.record(event="finish", test=test, file=file, called=self.called)

    @pytest.hookimpl(hookwrapper=True)
    def pytest_fixture_setup(self, fixturedef: Any) -> Generator[None, Any, None]:
        with self.tracer if fixturedef.scope in ("session", "package") else nullcontext():
            yield

    @pytest.hookimpl(hookwrapper=True)
    def pytest_runtest_makereport(self, item: Any, call: Any) -> Generator[None, Any, None]:
        yield
        self.causes[item.nodeid] = call.excinfo.typename if call.excinfo else ""

    def pytest_sessionfinish(self) -> None:
        gc.freeze()  # pytest ends with several full collections, which take seconds in a large suite.

    def pytest_runtest_logreport(self, report: Any) -> None:
        if report.outcome not in ("passed", "failed", "skipped"):  # A retry that a plug-in will follow up.
            return
        self.called = self.called or report.when == "call"
        expected_to_fail = hasattr(report, "wasxfail") and not report.failed
        outcome = {
            "file": self.files.get(report.nodeid, ""),
            "status": "skipped" if expected_to_fail else report.outcome,
            "cause": self.causes.get(report.nodeid, "") if report.failed else "",
            "message": "" if report.passed else _summary(report.longrepr),
        }
        is_subtest = hasattr(report, "context")
        self.record(event="phase", seconds=float(report.duration), is_subtest=is_subtest, **outcome)
        if is_subtest and not hasattr(self.item, "_testcase"):
            self.record(event="case", **outcome)

    def watch_subtests(self) -> None:
        """Of unittest's subtests, pytest and its plug-in may report only those that do not pass."""
        original = unittest.TestCase.subTest

        @contextmanager
        def watched(test: Any, *arguments: Any, **parameters: Any) -> Generator[None, None, None]:
            __tracebackhide__ = True
            with original(test, *arguments, **parameters):
                outcome = {"status": "passed", "cause": "", "message": ""}
                try:
                    yield
                except BaseException as error:
                    is_skip = isinstance(error, (unittest.SkipTest, pytest.skip.Exception))
                    outcome.update(status="skipped" if is_skip else "failed", cause=type(error).__name__)
                    raise
                finally:
                    if test is getattr(self.item, "_testcase", None):
                        self.record(event="case", file=self.files[self.item.nodeid], **outcome)

        setattr(unittest.TestCase, "subTest", watched)  # noqa: B010


def _names_test_files(option: str) -> bool:
    return option.startswith("--override-ini=python_files=")


def _summary(failure: Any) -> str:
    crash = getattr(failure, "reprcrash", None)
    return str(crash.message)[:600] if crash else str(failure)[-600:]


def main(recording: Recording) -> None:
    orders = recording.orders
    files = [] if orders["whole_suite"] else list(orders["files"])
    files += [orders["tripwire"]] if orders["tripwire"] else []
    arguments = ["--continue-on-collection-errors", "--tb=short", "--color=no"]
    arguments += [option for option in orders["options"] if not _names_test_files(option)]
    if hasattr(pytest, "FixtureRequest") or re.match(r"3\.([5-9]|10)|[4-9]", pytest.__version__):
        arguments.append("--rootdir=" + os.getcwd())
    arguments += [_relative(os.path.join(orders["workspace"], file)) for file in files]
    sys.path.append(os.getcwd())
    sys.argv[:] = ["pytest", *arguments]
    recording.exit(int(pytest.main(arguments, plugins=[Recorder(recording)])))


if __name__ == "__main__":
    main(_recording)
