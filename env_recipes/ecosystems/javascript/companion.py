"""A front end beside another ecosystem's tests: it gets Node and its dependencies, and runs no tests."""

import posixpath
from collections.abc import Sequence

from env_recipes.ecosystems.javascript import repairs as repair_rules
from env_recipes.ecosystems.javascript.installation import Installation
from env_recipes.ecosystems.javascript.packages import Package
from env_recipes.recipe import BuildProblem, BuildRequest, Environment, RunOnline


def companion_package(subject: BuildRequest) -> Package | None:
    """None unless the subject names only a package.json."""
    if subject.tests or {posixpath.basename(path) for path in subject.code} != {"package.json"}:
        return None
    path = subject.code[0]
    sides = (side.files for side in (subject.fix, subject.base) if path in side.files)
    return next((Package(files, posixpath.dirname(path)) for files in sides), None)


class Companion:
    def __init__(self, subject: BuildRequest, package: Package, repairs: Sequence[str]) -> None:
        self._folder, self._repairs = package.folder, repairs
        self._installation = Installation(subject, package, repairs)

    def environment(self, ask: RunOnline) -> Environment:
        return self._installation.environment(ask, folder=self._folder)

    def next_repair(self, trouble: BuildProblem) -> str | None:
        return repair_rules.next_companion_repair(self._installation.choices(), self._repairs, trouble)
