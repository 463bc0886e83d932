"""Decide a fix's build and test command."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from env_recipes.ecosystems.javascript import building, playwright
from env_recipes.ecosystems.javascript import repairs as repair_rules
from env_recipes.ecosystems.javascript.commands import Command, commands
from env_recipes.ecosystems.javascript.installation import Installation
from env_recipes.ecosystems.javascript.packages import SCRIPT_FILE, Package, package_of
from env_recipes.ecosystems.javascript.runner import TYPE_TEST, holds_tests
from env_recipes.ecosystems.javascript.set_up_files import set_up_files
from env_recipes.ecosystems.repairs import last_value
from env_recipes.errors import BuildFailed
from env_recipes.recipe import BuildProblem, BuildRequest, Environment, RunOnline

_ASSERTION_LIBRARIES = ("chai", "expect", "expect.js")
_FIRST_WITH_NODE_TEST = 18


def changed_tests(subject: BuildRequest) -> list[str]:
    return [path for path in subject.tests if holds_tests(path, subject.fix.files.get(path, b""))]


def tested_package(subject: BuildRequest) -> Package | None:
    """As the fix has it: the package with most of the changed tests, or else of the other changes."""
    files = subject.fix.files
    paths = changed_tests(subject) or list(filter(SCRIPT_FILE.search, subject.changed)) or subject.changed
    folders = Counter(package.folder for path in paths if (package := package_of(files, path)))
    return Package(files, folders.most_common(1)[0][0]) if folders else None


def ways_to_test(subject: BuildRequest, package: Package) -> list[tuple[Package, Command]]:
    files, tests = subject.fix.files, changed_tests(subject)
    specs = [path for path in tests if playwright.is_spec(files, path)]
    sources = [files[path] for path in tests if path not in specs]
    ways = [
        (each, command)
        for each in package.enclosing()
        for command in commands(each, sources, subject.commands)
        if command.runner != "playwright" or specs or not tests
    ]
    needs_browser = bool(specs) and not sources
    # A member that does not say how it is tested is left to the workspace's own script, if there is one.
    ways.sort(key=lambda way: not any(name.startswith("test") for name in way[0].scripts))
    return sorted(ways, key=lambda way: (way[1].runner == "playwright") != needs_browser)


class Resolution:
    def __init__(self, subject: BuildRequest, repairs: Sequence[str]) -> None:
        self._subject, self._repairs = subject, repairs
        package = tested_package(subject)
        self._ways = ways_to_test(subject, package) if package else []
        if package is None or not self._ways:
            raise BuildFailed(
                "runner",
                "No package.json above the changed tests runs Jest, Vitest, Mocha, Playwright or "
                "`node --test`. For another test runner, write a recipe in fixmill.toml.",
            )
        self._package, self._command = self._ways[int(last_value(self._repairs, repair_rules.COMMAND) or 0)]
        oldest = _FIRST_WITH_NODE_TEST if self._command.runner == "node" else 0
        self._installation = Installation(subject, package, repairs, oldest)
        self._builds = building.package_builds(self._package, self._installation.root)

    def next_repair(self, trouble: BuildProblem) -> str | None:
        choices = self._installation.choices()
        declared = self._installation.root.dependencies() | self._package.dependencies()
        known = set(choices.known_names) - ({self._command.runner} - set(declared))
        choices = replace(choices, known_names=known, commands=len(self._ways), can_build=bool(self._builds))
        return repair_rules.next_repair(choices, self._repairs, trouble)

    def environment(self, ask: RunOnline) -> Environment:
        command = self._command
        compiled_to = building.compiled_tests_folder(self._package, command)
        declared = self._installation.dependencies.root.dependencies() | self._package.dependencies()
        sources = [self._subject.fix.files[path] for path in changed_tests(self._subject)]
        # Whatever this fix's tests are, so that tasks share an install and an agent can run the specs.
        has_specs = command.runner == "playwright" or "@playwright/test" in declared
        only_types = any(map(TYPE_TEST.search, self._subject.tests)) and not changed_tests(self._subject)
        return self._installation.environment(
            ask,
            build=self._build(is_needed=bool(compiled_to)),
            browser=has_specs or any(map(playwright.launches_a_browser, sources)),
            runner=command.runner,
            wrapper=command.wrapper,
            folder=self._package.folder,
            arguments=command.arguments,
            node_flags=command.node_flags,
            variables=command.variables,
            compiled_to=compiled_to,
            checks_types="tsd" in declared and only_types,
            assertion_libraries=tuple(name for name in _ASSERTION_LIBRARIES if name in declared),
            set_up_files=set_up_files(self._package, command),
        )

    def _build(self, *, is_needed: bool) -> tuple[str, ...]:
        builds = [building.in_folder(self._package, command) for command in self._command.builds]
        is_asked_for = repair_rules.BUILD in self._repairs or building.changes_committed_output(
            self._subject.code
        )
        if is_asked_for or (is_needed and not builds):
            builds = list(dict.fromkeys([*self._builds, *builds]))
        ending = " || true" if repair_rules.BUILD_DESPITE_ERRORS in self._repairs else ""
        return tuple(command + ending for command in builds)
