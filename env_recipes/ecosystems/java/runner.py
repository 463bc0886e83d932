"""Run Surefire under a Maven extension of our own, and read what it and its listeners record."""

import posixpath
import re
import shlex
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial

from env_recipes.ecosystems.compiled.records import Record, Run
from env_recipes.ecosystems.files import folders_above, join
from env_recipes.ecosystems.java.junit import defines_tests, plant_tripwire
from env_recipes.runners.base import Invocation, Report, Selection
from env_recipes.runners.reports import junit_cases
from env_recipes.sandboxes.base import JOB, OUTPUTS, SHARED, Outcome

_CLASS_PATH = re.compile(r"(?:^|/)src/(?:test/java\w*|test)/(.+)\.java$")
# Maven never removes its copy of a resource. One of the same name that still exists is copied again.
_FORGET_DELETED = """
git -c core.quotepath=off ls-files --deleted | while read -r gone; do
    find . -path '*/target/*classes/*' -type f -name "${gone##*/}" -delete
done
"""


@dataclass(frozen=True)
class Surefire:
    root: str
    modules: Sequence[str]
    only: Sequence[str]
    """If any, the only modules that are built, with those that they need."""
    goal: str
    listens: bool
    """Results come from our listeners, as they happen. Otherwise they come from Surefire's XML reports."""

    reports_each_test = True

    def holds_tests(self, path: str, content: bytes) -> bool:
        is_built = self._module(path) in (self.only or self.modules)
        return path.endswith(".java") and is_built and defines_tests(path, content)

    def usage(self) -> str:
        where = f" in `{self.root}`" if self.root else ""
        command = " ".join(filter(None, ["mvn", self.projects(self.only), self.goal]))
        return f"Run the tests with `{command}`{where}; add `-Dtest=NAME` to run only one class."

    def projects(self, modules: Iterable[str]) -> str:
        """Maven's options for building these modules and no more."""
        folders = ",".join(f"./{posixpath.relpath(each or '.', self.root or '.')}" for each in modules)
        return f"-am -pl {shlex.quote(folders)}" if folders and len(self.modules) > 1 else ""

    def invocation(self, selection: Selection) -> Invocation:
        run = Run(selection)
        patterns, script = self._patterns(selection), ""
        files: dict[str, bytes] = {}
        if selection.tests is not None:
            first, name = selection.files[0], f"{run.wire.title()}Test"
            patterns[self._module(first) or ""].append(name)
            script, files = plant_tripwire(name, first, self._module(first) or "")
        orders = [(f"test:{module}", ",".join(each)) for module, each in patterns.items()]
        if selection.whole_suite:  # Surefire's exclusions go by class.
            classes = (_parts(test)[1].partition("$")[0].replace(".", "/") for test in selection.without)
            orders.append(("excludes", ",".join(f"{name}.java" for name in classes)))
        orders.append(
            ("listeners", f"{SHARED}/listeners") if self.listens else ("reports", f"{OUTPUTS}/{run.name}.d")
        )
        files["orders"] = run.orders(*orders)
        script += _FORGET_DELETED
        script += f"cd {shlex.quote(self.root or '.')} && mvn --fail-at-end -Dfixmill.orders={JOB}/orders"
        return Invocation(f"{script} {self.projects(patterns)} {self.goal}", files, partial(self._read, run))

    def _module(self, path: str) -> str | None:
        return next((folder for folder in folders_above(path) if folder in self.modules), None)

    def _patterns(self, selection: Selection) -> dict[str, list[str]]:
        """Values for Surefire's `test`, by module. With none, Surefire finds the module's tests by itself."""
        patterns: dict[str, list[str]] = {self._module(file) or "": [] for file in selection.files}
        if selection.whole_suite:
            return patterns
        methods: dict[tuple[str, str, str], list[str]] = defaultdict(list)
        wanted = [test for test in selection.tests or () if test not in selection.without]
        for sign, tests in (("", wanted), ("!", selection.without if selection.tests is None else ())):
            for module, name, method in map(_parts, tests):
                methods[module, sign, name].append(re.sub(r"\W", ".", method))
        for file in selection.files if selection.tests is None else ():
            name = found[1] if (found := _CLASS_PATH.search(file)) else posixpath.basename(file)[:-5]
            patterns[self._module(file) or ""] += [name, f"{name}$*"]
        for (module, sign, name), names in methods.items():
            if module in patterns:
                name = name.replace("$", ".")
                patterns[module].append(rf"{sign}%regex[{name}.class#({'|'.join(names)})(\W.*)?]")
        return {module: each for module, each in patterns.items() if each} or {self.root: ["none"]}

    def _read(self, run: Run, outcome: Outcome, outputs: Mapping[str, bytes]) -> Report:
        records = list(run.records(outputs))
        if not self.listens:
            records += _from_reports(f"{run.name}.d/", outputs)
        by_name: dict[tuple[str | None, str], list[str]] = defaultdict(list)
        for file in run.selection.files:
            by_name[self._module(file), posixpath.basename(file)].append(file)

        def placed(record: Record) -> Record:
            """A test's record comes with its module in place of its file."""
            if not record.test:
                return record
            path = re.split(r"[$#]", record.test)[0].replace(".", "/") + ".java"
            files = by_name.get((record.file, posixpath.basename(path)), [])
            same_package = [file for file in files if file.endswith(f"/{path}")]
            return record._replace(
                test=f"{record.file}::{record.test}" if record.file else record.test,
                file=same_package[0] if same_package else join(record.file, path),
            )

        return run.report(outcome, map(placed, records), has_cases=True)


def _parts(test: str) -> tuple[str, str, str]:
    """Module, class and method."""
    module, _, rest = test.rpartition("::")
    name, _, method = rest.partition("#")
    return module, name, method


def _from_reports(folder: str, outputs: Mapping[str, bytes]) -> Iterator[Record]:
    for path, data in sorted(outputs.items()):
        module, name = posixpath.split(path.removeprefix(folder))
        if not (path.startswith(folder) and name.startswith("TEST-") and name.endswith(".xml")):
            continue
        try:
            cases = junit_cases(data, module)
        except ValueError:  # Cut short: its tests count as missing.
            continue
        for case in cases:
            method = re.split(r"[^\w$]", case.name)[0]
            test, result = f"{case.class_name}#{method}", case.result
            yield Record("maven", result.status, test, module, result.cause, "", case.details)
