"""Run Gradle's test tasks under an init script of our own, and read what that records."""

import posixpath
import re
import shlex
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial

from env_recipes.ecosystems.compiled.records import Record, Run
from env_recipes.ecosystems.gradle.build import module_of
from env_recipes.ecosystems.java.junit import defines_tests, plant_tripwire, tripwire_path
from env_recipes.runners.base import BUILD_FAILED, Invocation, Report, Selection
from env_recipes.sandboxes.base import JOB, WORKSPACE, Outcome

ENDINGS = (".java", ".kt")
_COMPILER_ERROR = re.compile(r"^(?:\S+\.java:\d+: error: |e: ).*(?:\n  .*)*", re.MULTILINE)
_MOST_ERRORS = 10


@dataclass(frozen=True)
class GradleTests:
    root: str
    only: Sequence[str]
    """If any, the only modules that are built, with those that they need."""
    program: str
    """As the team starts it."""

    reports_each_test = True

    def holds_tests(self, path: str, content: bytes) -> bool:
        is_built = module_of(path) in self.only if self.only else path.startswith(self._prefix)
        is_source = path.endswith(ENDINGS) and not path.startswith(f"{self._prefix}buildSrc/")
        return is_built and is_source and defines_tests(path, content)

    @property
    def _prefix(self) -> str:
        return f"{self.root}/" if self.root else ""

    def usage(self) -> str:
        where = f" in `{self.root}`" if self.root else ""
        folder = posixpath.relpath(self.only[0] or ".", self.root or ".") if self.only else "."
        command = f"{self.program} test" if folder == "." else f"{self.program} -p {shlex.quote(folder)} test"
        return f"Run the tests with `{command}`{where}; add `--tests NAME` to run only one class."

    def invocation(self, selection: Selection) -> Invocation:
        run = Run(selection)
        orders, script = run.selected(), ""
        files: dict[str, bytes] = {}
        if selection.tests is not None:
            first, name = selection.files[0], f"{run.wire.title()}Test"
            script, files = plant_tripwire(name, first, module_of(first) or self.root)
            orders += [("file", tripwire_path(name, first)), ("tripwire", name)]
        files["orders"] = run.orders(*orders, *([("whole", "suite")] if selection.whole_suite else []))
        script += f"cd {shlex.quote(self.root or '.')} && "
        script += f"gradle --no-daemon --continue -Dfixmill.orders={JOB}/orders :fixmillTest"
        return Invocation(script, files, partial(_read, run))


def _read(run: Run, outcome: Outcome, outputs: Mapping[str, bytes]) -> Report:
    def explained(record: Record) -> Record:
        """Gradle's exception only points to what the compiler printed."""
        if record.cause != BUILD_FAILED:
            return record
        errors = _COMPILER_ERROR.findall(outcome.log.replace(f"file://{WORKSPACE}", WORKSPACE))
        return record._replace(message="\n".join([*errors[:_MOST_ERRORS], record.message]))

    return run.report(outcome, map(explained, run.records(outputs)), has_cases=True)
