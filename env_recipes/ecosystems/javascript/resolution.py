"""Decide a fix's Node, dependencies, build and test command, from its files and its date."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from datetime import UTC, datetime, timedelta

from env_recipes.ecosystems.javascript import building
from env_recipes.ecosystems.javascript import repairs as rungs
from env_recipes.ecosystems.javascript.commands import Command, commands
from env_recipes.ecosystems.javascript.dependencies import Dependencies, earlier_releases, without_own_version
from env_recipes.ecosystems.javascript.managers import NPM_FOR_OLD_NODE, Manager, locked_manager
from env_recipes.ecosystems.javascript.options import Options
from env_recipes.ecosystems.javascript.packages import SCRIPT_FILE, Package, package_of
from env_recipes.ecosystems.javascript.runner import TYPE_TEST, holds_tests
from env_recipes.ecosystems.javascript.set_up_files import set_up_files
from env_recipes.ecosystems.javascript.steps import resolve_question
from env_recipes.ecosystems.javascript.versions import ranked_versions
from env_recipes.ecosystems.ladder import half_year, last_value, values
from env_recipes.errors import BuildFailed
from env_recipes.recipe import Ask, Environment, Subject

_ASSERTION_LIBRARIES = ("chai", "expect", "expect.js")
_COMPILERS = ("c-compiler", "cxx-compiler", "make", "python=3.10")
_FIRST_WITH_NODE_TEST = 18
_FIRST_WITH_NPM_7 = 16


def changed_tests(subject: Subject) -> list[str]:
    return [path for path in subject.tests if holds_tests(path, subject.fix.files.get(path, b""))]


def tested_package(subject: Subject) -> Package | None:
    """As the fix has it: the package with most of the changed tests, or else of the other changes."""
    files = subject.fix.files
    paths = changed_tests(subject) or list(filter(SCRIPT_FILE.search, subject.changed)) or subject.changed
    folders = Counter(package.folder for path in paths if (package := package_of(files, path)))
    return Package(files, folders.most_common(1)[0][0]) if folders else None


def ways_to_test(subject: Subject, package: Package) -> list[tuple[Package, Command]]:
    sources = [subject.fix.files[path] for path in changed_tests(subject)]
    ways = [(each, command) for each in package.enclosing() for command in commands(each, sources)]
    # A member that does not say how it is tested is left to the workspace's own script, if there is one.
    return sorted(ways, key=lambda way: not any(name.startswith("test") for name in way[0].scripts))


class Resolution:
    def __init__(self, subject: Subject, repairs: Sequence[str]) -> None:
        self._subject, self._repairs = subject, repairs
        package = tested_package(subject)
        self._ways = ways_to_test(subject, package) if package else []
        if package is None or not self._ways:
            raise BuildFailed(
                "runner",
                "No package.json above the changed tests runs Jest, Vitest, Mocha or `node --test`. "
                "For another test runner, write a recipe in fixmill.toml.",
            )
        self._package, self._command = self._ways[int(last_value(self._repairs, rungs.COMMAND) or 0)]
        self._root = package.install_root()
        self._base_root = Package(subject.base.files, self._root.folder)
        self._dependencies = Dependencies(self._base_root, self._root)
        self._locked = locked_manager(self._dependencies.root, subject.date.date())
        oldest = max(
            self._locked.oldest_node if self._locked else 0,
            _FIRST_WITH_NODE_TEST if self._command.runner == "node" else 0,
        )
        self._nodes = ranked_versions(package, subject.date.date(), oldest)
        self._builds = building.package_builds(self._package, self._root)

    def choices(self) -> rungs.Choices:
        known = {part.partition(".")[0] for path in self._root.paths for part in path.split("/")}
        for package in self._root.installed_together.values():
            known |= {package.name, *package.dependencies()}
        known -= {self._command.runner} - set(self._package.dependencies()) - set(self._root.dependencies())
        return rungs.Choices(self._nodes, len(self._ways), bool(self._builds), bool(self._locked), known)

    def environment(self, ask: Ask) -> Environment:
        node = int(last_value(self._repairs, rungs.NODE) or self._nodes[0])
        tools = (f"nodejs={node}", *(_COMPILERS if rungs.COMPILER in self._repairs else ()))
        locked = None if rungs.IGNORE_LOCK in self._repairs else self._locked
        more = values(self._repairs, rungs.ADD)
        must_resolve = not locked or bool(more) or self._dependencies.need_a_new_lock
        must_resolve |= rungs.REFRESH_LOCK in self._repairs
        manager = locked or Manager("npm")
        files = self._dependencies.files(manager, more, with_lock=bool(locked))
        # The npm of an older Node knows no workspaces, and only the first form of the lock.
        is_old_lock = not must_resolve and '"lockfileVersion":1' in files[manager.lock]
        if manager.name == "npm" and node < _FIRST_WITH_NPM_7 and not is_old_lock:
            manager = replace(manager, version=NPM_FOR_OLD_NODE)

        lock_from_before = files.get(manager.lock, "")
        moment = self._date(exact=bool(locked)) if must_resolve and manager.name == "npm" else None
        as_of = moment.strftime("%Y-%m-%dT%H:%M:%SZ") if moment else None
        if must_resolve:
            lock = ask(resolve_question(tools, manager, files, as_of))["lock"].decode()
            files[manager.lock] = without_own_version(lock) if manager.name == "npm" else lock
            if moment and moment <= self._subject.date:
                lock_from_before = lock
        versions = {
            package.name: str(package.manifest.get("version"))
            for package in self._base_root.installed_together.values()
            if package.name
        }
        names = {*versions, *(package.name for package in self._root.installed_together.values())}
        return Environment(
            recipe="javascript",
            root=self._root.folder,
            tools=tools,
            locks=files,
            options=self._options(manager, earlier_releases(lock_from_before, versions)).stored(),
            project_names=tuple(sorted(names - {""} - self._private_names())),
            resolved_as_of=as_of,
            repairs=tuple(self._repairs),
            added_dependencies=self._dependencies.added,
        )

    def _private_names(self) -> set[str]:
        """A private member called `utils` or `debug` has only its name in common with that package."""
        return {
            member.name for member in self._root.members.values() if member.manifest.get("private") is True
        }

    def _options(self, manager: Manager, earlier: Sequence[str]) -> Options:
        command, root = self._command, self._dependencies.root
        compiled_to = building.compiled_tests_folder(self._package, command)
        declared = root.dependencies() | self._package.dependencies()
        only_types = any(map(TYPE_TEST.search, self._subject.tests)) and not changed_tests(self._subject)
        return Options(
            manager=manager,
            install_scripts=rungs.INSTALL_SCRIPTS in self._repairs,
            patch_package=any(
                "patch-package" in root.scripts.get(name, "") for name in ("postinstall", "prepare")
            ),
            siblings={member.name: folder for folder, member in root.members.items() if member.name},
            earlier_releases=tuple(earlier),
            build=self._build(is_needed=bool(compiled_to)),
            runner=command.runner,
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
        is_asked_for = rungs.BUILD in self._repairs or building.changes_committed_output(self._subject.code)
        if is_asked_for or (is_needed and not builds):
            builds = list(dict.fromkeys([*self._builds, *builds]))
        ending = " || true" if rungs.BUILD_DESPITE_ERRORS in self._repairs else ""
        return tuple(command + ending for command in builds)

    def _date(self, *, exact: bool) -> datetime | None:
        """By default the start of the commit's half-year, so that neighbours share an environment."""
        moment = self._subject.date.astimezone(UTC)
        if rungs.UNDATED in self._repairs:
            return None
        if rungs.LATER_DEPENDENCIES in self._repairs:
            return moment + timedelta(days=365)
        if exact or rungs.EXACT_DATE in self._repairs:
            return moment
        return half_year(moment)
