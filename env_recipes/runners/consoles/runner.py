"""Run a project's own runner once for each file, with a tripwire, and have a named reader read its output."""

import posixpath
import secrets
import shlex
from collections.abc import Mapping, Sequence
from functools import partial

from env_recipes.runners.base import Invocation, Report, Result, Selection, Status, Tripwire
from env_recipes.runners.command import CommandRunner, recorded
from env_recipes.runners.consoles import console_named
from env_recipes.runners.consoles.base import FileRun, plain_output
from env_recipes.sandboxes.base import JOB, Ending, Outcome


class ConsoleRunner(CommandRunner):
    def __init__(self, command: str, report: str, test_files: Sequence[str], root: str) -> None:
        super().__init__(command, report, test_files, root)
        self._console = console_named(report)
        self.reports_each_test = True

    def invocation(self, selection: Selection) -> Invocation:
        runs: dict[str, FileRun] = {}
        inputs: dict[str, bytes] = {}
        lines = [f"cd {shlex.quote(self._root or '.')} || exit"]
        for file in selection.files:
            if file in selection.without:
                continue
            name, path = f"run-{secrets.token_hex(8)}", posixpath.relpath(file, self._root or ".")
            tripwire = None if selection.tests is None else secrets.token_hex(6)
            runs[name] = FileRun(file, path, selection.tests, tripwire)
            call = self._console.call(runs[name])
            for number, (target, text) in enumerate(call.appended.items()):
                inputs[f"{name}.{number}"] = text.encode()
                lines.append(f"cat {JOB}/{name}.{number} >>{shlex.quote(target)}; rm {JOB}/{name}.{number}")
            # As arguments of their own: one argument cannot hold the names of a thousand tests.
            command = shlex.join(["sh", "-c", self._command.replace("{file}", '"$@"'), "sh", *call.arguments])
            lines += recorded(name, file, f"{command} 2>&1", keeps_output=True)
        return Invocation("\n".join(lines), inputs, partial(self._read_all, runs, selection))

    def _read_all(
        self,
        runs: Mapping[str, FileRun],
        selection: Selection,
        outcome: Outcome,
        outputs: Mapping[str, bytes],
    ) -> Report:
        results: dict[str, Result] = {}
        load_errors: dict[str, Result] = {}
        tripwire = Tripwire.NOT_SET if selection.tests is None else Tripwire.FAILED
        proper = outcome.ending is Ending.EXITED
        for name, run in runs.items():
            code = outputs.get(f"{name}/code", b"").strip()
            if not code.isdigit():
                if f"{name}/started" in outputs:
                    results[run.file] = Result(Status.UNFINISHED, run.file)
                proper = False
                continue
            reading = self._console.read(run, plain_output(outputs.get(f"{name}/report", b"")), int(code))
            results |= reading.results
            load_errors |= {run.file: reading.load_error} if reading.load_error else {}
            # Each file has its own process, so one that passed nothing casts no doubt on another's passes.
            has_passes = any(result.status is Status.PASSED for result in reading.results.values())
            proper &= reading.ended_properly or not has_passes
            if reading.tripwire is Tripwire.DEFUSED or (has_passes and tripwire is Tripwire.FAILED):
                tripwire = reading.tripwire
        kept = {test: result for test, result in results.items() if test not in selection.without}
        return Report(outcome, kept, tripwire, proper, load_errors)
