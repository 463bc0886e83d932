"""Run a test command of the user's own, and read its report or its exit code."""

import posixpath
import secrets
import shlex
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial

from env_recipes.languages import FailingTest, language_of
from env_recipes.patterns import matches
from env_recipes.runners.base import (
    Invocation,
    Report,
    Result,
    Selection,
    Status,
    Tripwire,
    random_word,
    tripwire_state,
)
from env_recipes.runners.reports import read_junit, read_tap
from env_recipes.sandboxes.base import JOB, OUTPUTS, WORKSPACE, Ending, Outcome

_READERS = {"junit": read_junit, "tap": read_tap}
_CANNOT_RUN = (126, 127)


def recorded(name: str, file: str, command: str, *, keeps_output: bool) -> list[str]:
    """Lines that run a command, and leave `started`, `code` and perhaps `report` in a folder of OUTPUTS."""
    folder = f"{OUTPUTS}/{name}"
    return [
        f"mkdir {folder}; : >{folder}/started; echo {shlex.quote(f'== {file}')}",
        f"{{ {command}; echo $? >{folder}/code; }}" + (f" | tee {folder}/report" if keeps_output else ""),
    ]


def _insertion(test: FailingTest, file: str, source: str) -> str:
    """A command that prints the file with the test's source in it."""
    found = f"$(grep -n {shlex.quote(test.before)} {file} | tail -n 1 | cut -d: -f1)" if test.before else ""
    around = f"head -n $((at - 1)) {file}; cat {source}; tail -n +$at {file}"
    return f'{{ at={found}; if [ "$at" ]; then {around}; else cat {file} {source}; fi; }}'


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
        lines += (line for name, file in runs.items() for line in self._run(name, file))
        first = next(iter(runs.values()), "")
        test = language_of(first).failing_test if selection.wants_tripwire else None
        if test is None:
            return Invocation("\n".join(lines), {}, partial(self._read, runs, selection))
        # In a run of its own: the command may stop at a failure, or have only its exit code to tell of one.
        name, word = f"run-{secrets.token_hex(8)}", random_word()
        path, job = shlex.quote(f"{WORKSPACE}/{first}"), f"{JOB}/{name}"
        lines += [
            f"cp {path} {job}.kept && {_insertion(test, f'{job}.kept', job)} >{path}",
            "echo 'The next run has a test added that must fail.'",
            *self._run(name, first),
            f"cp {job}.kept {path}",
        ]

        def read(outcome: Outcome, outputs: Mapping[str, bytes]) -> Report:
            wired = self._read({name: first}, Selection([first]), outcome, outputs).results
            if self.reports_each_test:
                wires = [result.status for test, result in wired.items() if word in test.lower()]
            else:  # If the command passes, it may just not have run the tripwire.
                wires = [result.status for result in wired.values() if result.status is Status.FAILED]
            state = tripwire_state(wires) if {Status.PASSED, Status.FAILED} & set(wires) else Tripwire.NOT_SET
            return replace(self._read(runs, selection, outcome, outputs), tripwire=state)

        return Invocation("\n".join(lines), {name: f"\n{test.source}\n".replace("NAME", word).encode()}, read)

    def _run(self, name: str, file: str) -> list[str]:
        command = self._command.replace("{report}", f"{OUTPUTS}/{name}/report")
        command = command.replace("{file}", shlex.quote(posixpath.relpath(file, self._root or ".")))
        # Without {report}, the report is what the command prints.
        keeps_output = self.reports_each_test and "{report}" not in self._command
        return recorded(name, file, f"sh -c {shlex.quote(command)}", keeps_output=keeps_output)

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
            # A TAP test that is marked TODO holds failed subtests, and still fails nothing.
            outermost = (found[test] for test in found if found.keys().isdisjoint(self._enclosing(test)))
            proper &= (code != 0) == any(result.status is Status.FAILED for result in outermost)
            results |= found
        kept = {test: result for test, result in results.items() if test not in selection.without}
        return Report(outcome, kept, Tripwire.NOT_SET, proper, load_errors)

    def _enclosing(self, test: str) -> list[str]:
        return [test.partition(" > ")[0]] if self._format == "tap" and " > " in test else []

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
