"""Decide a package's Node, package manager and dependencies, from its files and its date."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from functools import cached_property

from env_recipes.ecosystems.javascript import outside
from env_recipes.ecosystems.javascript import repairs as repair_rules
from env_recipes.ecosystems.javascript.dependencies import Dependencies, earlier_releases, without_own_version
from env_recipes.ecosystems.javascript.manager_choice import locked_manager, team_manager
from env_recipes.ecosystems.javascript.managers import NPM_FOR_OLD_NODE, Manager
from env_recipes.ecosystems.javascript.options import Options
from env_recipes.ecosystems.javascript.packages import Package
from env_recipes.ecosystems.javascript.steps import COMPILER_CACHE, resolve_question
from env_recipes.ecosystems.javascript.versions import ranked_versions
from env_recipes.ecosystems.repairs import half_year, last_value, values
from env_recipes.recipe import BuildRequest, Environment, RunOnline

_COMPILERS = ("c-compiler", "cxx-compiler", "make", "python=3.10")
_FIRST_WITH_NPM_7 = 16


class Installation:
    def __init__(
        self, subject: BuildRequest, package: Package, repairs: Sequence[str], oldest: int = 0
    ) -> None:
        """`oldest` is the Node that the test runner needs."""
        self._subject, self._repairs = subject, repairs
        self.root = package.install_root()
        self._base_root = Package(subject.base.files, self.root.folder)
        self.dependencies = Dependencies(self._base_root, self.root)
        day = subject.date.date()
        self._locked = locked_manager(self.dependencies.root, day, subject.commands)
        self._teams = self._locked or team_manager(self.dependencies.root, day, subject.commands)
        oldest = max(oldest, self._teams.oldest_node)
        self._nodes = ranked_versions(package, day, oldest, subject.versions.get("node", ()))

    def choices(self) -> repair_rules.Choices:
        known = {part.partition(".")[0] for path in self.root.paths for part in path.split("/")}
        for package in self.root.installed_together.values():
            known |= {package.name, *package.dependencies()}
        return repair_rules.Choices(self._nodes, bool(self._locked), {*known, *self._outside}, self._outside)

    @cached_property
    def _outside(self) -> dict[str, str]:
        manager = self._locked or Manager("npm")
        return outside.places(self.dependencies.files(manager, (), with_lock=bool(self._locked)))

    @cached_property
    def _left_out(self) -> dict[str, str]:
        unreachable = values(self._repairs, repair_rules.WITHOUT)
        return outside.at(self._outside, unreachable) if unreachable else {}

    def environment(self, ask: RunOnline, **test_options: object) -> Environment:
        node = int(last_value(self._repairs, repair_rules.NODE) or self._nodes[0])
        tools = (f"nodejs={node}", *(_COMPILERS if repair_rules.COMPILER in self._repairs else ()))
        locked = None if repair_rules.IGNORE_LOCK in self._repairs else self._locked
        more = values(self._repairs, repair_rules.ADD)
        must_resolve = not locked or bool(more) or self.dependencies.need_a_new_lock
        must_resolve |= repair_rules.REFRESH_LOCK in self._repairs
        manager = locked or Manager("npm")
        files = self.dependencies.files(manager, more, with_lock=bool(locked))
        is_first_form = '"lockfileVersion":1' in files.get(manager.lock, "")
        if self._left_out:
            files = outside.without(files, self._left_out)
            must_resolve |= manager.is_berry  # It refuses a lock with entries that nothing needs.
        # The npm of an older Node knows no workspaces, and only the first form of the lock.
        if manager.name == "npm" and node < _FIRST_WITH_NPM_7 and (must_resolve or not is_first_form):
            manager = replace(manager, version=NPM_FOR_OLD_NODE)

        lock_from_before = files.get(manager.lock, "")
        moment = self._date(exact=bool(locked)) if must_resolve and manager.name == "npm" else None
        as_of = moment.strftime("%Y-%m-%dT%H:%M:%SZ") if moment else None
        if must_resolve:
            lock = ask(resolve_question(tools[:1], manager, files, as_of))["lock"].decode()
            files[manager.lock] = without_own_version(lock) if manager.name == "npm" else lock
            if moment and moment <= self._subject.date:
                lock_from_before = lock
        versions = {
            package.name: str(package.manifest.get("version"))
            for package in self._base_root.installed_together.values()
            if package.name
        }
        names = {*versions, *(package.name for package in self.root.installed_together.values())}
        options = self._options(manager, earlier_releases(lock_from_before, versions))
        return Environment(
            recipe="javascript",
            root=self.root.folder,
            tools=(*tools, COMPILER_CACHE) if options.install_scripts else tools,
            locks=files,
            options=options.model_copy(update=test_options).stored(),
            project_names=tuple(sorted(names - {""} - self._private_names())),
            resolved_as_of=as_of,
            repairs=tuple(self._repairs),
            added_dependencies=self.dependencies.added,
        )

    def _private_names(self) -> set[str]:
        """A private member called `utils` or `debug` has only its name in common with that package."""
        return {
            member.name for member in self.root.members.values() if member.manifest.get("private") is True
        }

    def _options(self, manager: Manager, earlier: Sequence[str]) -> Options:
        root = self.dependencies.root
        return Options(
            manager=manager,
            team_manager=self._teams if self._teams.name != manager.name else None,
            install_scripts=repair_rules.INSTALL_SCRIPTS in self._repairs,
            optional_downloads=repair_rules.INSTALL_SCRIPTS in self._repairs,
            left_out={name: outside.host_of(place) for name, place in self._left_out.items()},
            patch_package=any(
                "patch-package" in root.scripts.get(name, "") for name in ("postinstall", "prepare")
            ),
            siblings={member.name: folder for folder, member in root.members.items() if member.name},
            earlier_releases=tuple(earlier),
            offline_commands=True,
        )

    def _date(self, *, exact: bool) -> datetime | None:
        """By default the start of the commit's half-year, so that neighbours share an environment."""
        moment = self._subject.date.astimezone(UTC)
        if repair_rules.UNDATED in self._repairs:
            return None
        if repair_rules.LATER_DEPENDENCIES in self._repairs:
            return moment + timedelta(days=365)
        if exact or repair_rules.EXACT_DATE in self._repairs:
            return moment
        return half_year(moment)
