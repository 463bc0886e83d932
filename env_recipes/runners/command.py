"""Run a test command of the user's own, and read its report or its exit code."""

import posixpath
import secrets
import shlex
from collections.abc import Mapping, Sequence
from functools import partial

from env_recipes.patterns import matches
from env_recipes.runners.base import Invocation, Report, Result, Selection, Status, Tripwire
from env_recipes.runners.reports import read_junit, read_tap
from env_recipes.sandboxes.base import OUTPUTS, Ending, Outcome

_READERS = {"junit": read_junit, "tap": read_tap}
_CANNOT_RUN = (126, 127)


def recorded(name: str, file: str, command: str, *, keeps_output: bool) -> list[str]:
    """Lines that run a command, and leave `started`, `code` and perhaps `report` in a folder of OUTPUTS."""
    folder = f"{OUTPUTS}/{name}"
    return [
        f"mkdir {folder}; : >{folder}/started; echo {shlex.quote(f'== {file}')}",
        f"{{ {command}; echo $? >{folder}/code; }}" + (f" | tee {folder}/report" if keeps_output else ""),
    ]


class CommandRunner:
    """With `{file}` in it, the command runs once for each file, which is how tests get tied to files."""

    def __init__(self, command: str, report: str, test_files: Sequence[str], root: str) -> None:
        self._command, self._format, self._root = command, report, root
        self._test_files = test_files
        self.reports_each_test = report in _READERS

    def holds_tests(self, path: str, content: bytes) -> bool:
        return matches(self._test_files, path)

    def usage(self) -> str:
        command = self._command.strip().replace("{file}", "FILE").replace("{report}", "/tmp/report")
        return f"Run the tests with `{command}`" + (f" in `{self._root}`." if self._root else ".")

    def invocation(self, selection: Selection) -> Invocation:
        files = selection.files if "{file}" in self._command else selection.files[:1]
        runs = {f"run-{secrets.token_hex(8)}": file for file in files if file not in selection.without}
        lines = [f"cd {shlex.quote(self._root or '.')} || exit"]
        for name, file in runs.items():
            command = self._command.replace("{report}", f"{OUTPUTS}/{name}/report")
            command = command.replace("{file}", shlex.quote(posixpath.relpath(file, self._root or ".")))
            # Without {report}, the report is what the command prints.
            keeps_output = self.reports_each_test and "{report}" not in self._command
            lines += recorded(name, file, f"sh -c {shlex.quote(command)}", keeps_output=keeps_output)
        return Invocation("\n".join(lines), {}, partial(self._read, runs, selection))

    def _read(
        self, runs: Mapping[str, str], selection: Selection, outcome: Outcome, outputs: Mapping[str, bytes]
    ) -> Report:
        results: dict[str, Result] = {}
        load_errors: dict[str, Result] = {}
        proper = outcome.ending is Ending.EXITED
        for name, file in runs.items():
            code_text = outputs.get(f"{name}/code", b"").strip()
            if not code_text.isdigit():
                results |= {file: Result(Status.UNFINISHED, file)} if f"{name}/started" in outputs else {}
                proper = False
                continue
            code = int(code_text)
            documents = [data for path, data in sorted(outputs.items()) if self._is_report(name, path)]
            try:
                found = self._results(documents, file, code)
            except ValueError as error:
                load_errors[file] = Result(Status.FAILED, file, cause=f"exit code {code}", message=str(error))
                continue
            proper &= (code != 0) == any(result.status is Status.FAILED for result in found.values())
            results |= found
        kept = {test: result for test, result in results.items() if test not in selection.without}
        return Report(outcome, kept, Tripwire.NOT_SET, proper, load_errors)

    def _is_report(self, run: str, path: str) -> bool:
        """`{report}` can become a file, or a folder of them."""
        in_folder = path.startswith(f"{run}/report/") and (self._format != "junit" or path.endswith(".xml"))
        return in_folder or path == f"{run}/report"

    def _results(self, documents: list[bytes], file: str, code: int) -> dict[str, Result]:
        if code in _CANNOT_RUN:
            raise ValueError(f"the test command could not run (exit code {code})")
        if not self.reports_each_test:
            return {
                file: Result(Status.FAILED, file, cause=f"exit code {code}")
                if code
                else Result(Status.PASSED, file)
            }
        if not any(documents):
            raise ValueError(f"the test command exited with code {code} and wrote no report")
        found = _READERS[self._format](documents, file)
        prefix = f"{file}::" if "{file}" in self._command else ""
        failures = [result for result in found.values() if result.status is Status.FAILED]
        # Runners report a file that will not load as one failed test, under a name of its own.
        stem = posixpath.splitext(posixpath.basename(file))[0]
        if len(found) == len(failures) == 1 and next(iter(found)).removesuffix(
            posixpath.splitext(file)[1]
        ).endswith(stem):
            raise ValueError(f"the file did not load: {failures[0].message}")
        return {prefix + test: result for test, result in found.items()}
