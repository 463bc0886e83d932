"""Find the files whose use in a project outranks their names.

What the runner collects is a test. What the project imports or loads is code. What only tests import goes
with the tests, unless the project ships it.
"""

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from functools import cached_property

from corpus.rules import SplitSettings, is_manifest, is_source, split_rules
from env_recipes.conventions import Conventions, Import, Use, conventions, ecosystem_conventions
from env_recipes.ecosystems.files import folders_above, join
from env_recipes.patterns import matches
from mining.files import parents, printable
from mining.split import TRUSTED, Role, SplitRules
from mining.tree import Tree

UNSURE = "unsure"
"""In place of a role: only tests import the file, and yet it may be the product's."""

_LARGEST_FILE = 1_000_000
_SUPPORTS_TESTS = re.compile(r"factories|fixture|fake|mock|stub|test(ing|_?(util|helper|support|data|case))")
_RUNS_TESTS = re.compile(r"(^|/)([^/]*tests?[^/]*|noxfile|manage)\.\w+$|\.(stories|config)\.", re.IGNORECASE)
_PROSE = (".md", ".mdx", ".rst", ".txt", ".adoc")


def roles_in_a_fix(base: Tree, fix: Tree) -> dict[str, str]:
    """For `SplitRules.with_findings`. A file is only the tests' if it is so both before and after the fix."""
    before, after = roles_in(base), roles_in(fix)
    found = {}
    for path in sorted(before | after):
        sides = {roles.get(path) for roles, tree in ((before, base), (after, fix)) if path in tree}
        if path.endswith("/") or Role.CODE in sides:
            found[path] = Role.CODE.value
        elif None not in sides:
            found[path] = UNSURE if UNSURE in sides else Role.TEST.value
    return found


def roles_in(tree: Tree) -> dict[str, str]:
    project = _Project(_Files(tree))
    for find in (project.foreign_folders, project.collected_tests, project.used_code, project.test_helpers):
        while new := {path: role for path, role in find() if path not in project.found}:
            project.add(new)
    return {path: str(role) for path, role in project.found.items() if printable(path) == path}


class _Files(Mapping[str, bytes]):
    """Reads each file once. One that is vast, or that the clone lacks, counts as empty."""

    def __init__(self, tree: Tree) -> None:
        self._tree = tree
        self._read: dict[str, bytes | None] = dict.fromkeys(tree)

    def __getitem__(self, path: str) -> bytes:
        if self._read[path] is None:
            tree, entry = self._tree, self._tree.entries[path]
            file = tree.load(entry) if tree.can_load(entry) and tree.size_of(entry) < _LARGEST_FILE else None
            self._read[path] = file.data if file else b""
        return self._read[path] or b""

    def __contains__(self, path: object) -> bool:
        return path in self._read

    def __iter__(self) -> Iterator[str]:
        return iter(self._read)

    def __len__(self) -> int:
        return len(self._read)


class _Project:
    def __init__(self, files: Mapping[str, bytes]) -> None:
        self._files, self._sources = files, list(filter(is_source, files))
        self._by_name = split_rules(SplitSettings())
        self._rules: SplitRules = self._by_name
        self.found: dict[str, str] = {}

    def add(self, found: Mapping[str, str]) -> None:
        self.found = {**self.found, **found}
        self._rules = self._by_name.with_findings(self.found)

    def foreign_folders(self) -> Iterator[tuple[str, str]]:
        """Those whose names mean something only in an ecosystem that they are no part of."""
        for ecosystem in (each for each in ecosystem_conventions() if each.markers):
            named = (*ecosystem.tests, *ecosystem.manifests, *ecosystem.by_products)
            patterns = [pattern for pattern in named if pattern.endswith("/") and not pattern.startswith(".")]
            for folder in self._folders:
                is_outermost = matches(patterns, folder) and not matches(patterns, _above(folder))
                if is_outermost and not self._belongs_to(folder, ecosystem):
                    yield folder, Role.CODE

    def collected_tests(self) -> Iterator[tuple[str, str]]:
        for path in self._with_role(Role.CODE):
            if any(is_test(path, self._files) for is_test in conventions().unnamed_tests):
                yield path, Role.TEST

    def used_code(self) -> Iterator[tuple[str, str]]:
        for path in self._with_role(Role.TEST, Role.DOCS):
            if not self._is_for_tests(path) and self._is_used_by_the_product(path):
                folder = self._named_folder(path)
                yield folder if folder and self._is_all_product(folder) else path, Role.CODE

    def test_helpers(self) -> Iterator[tuple[str, str]]:
        for path in self._with_role(Role.CODE):
            if is_manifest(path):
                continue
            importers, use = [each.importer for each in self._importers[path]], self._use(path)
            if (
                not importers
                or use in (Use.BUILT, Use.LOADED)
                or any(self._rules.role(each) not in TRUSTED for each in importers)
            ):
                continue
            looks_like_one = bool(_SUPPORTS_TESTS.search(module_name(path).lower())) or self._is_for_tests(
                path
            )
            if (
                (looks_like_one or use is Use.PRIVATE)
                and not self._has_own_tests(path)
                and not self._is_named(path)
            ):
                yield path, Role.TEST if looks_like_one and use is not Use.PUBLISHED else UNSURE

    @cached_property
    def _folders(self) -> dict[str, list[str]]:
        """All the files under each."""
        folders = defaultdict(list)
        for path in self._files:
            for folder in parents(path):
                folders[f"{folder}/"].append(path)
        return folders

    @cached_property
    def _importers(self) -> dict[str, list[Import]]:
        found = defaultdict(list)
        for each in (each for find in conventions().imports for each in find(self._files)):
            if each.importer != each.imported:
                found[each.imported].append(each)
        return found

    def _with_role(self, *roles: Role) -> list[str]:
        return [path for path in self._sources if self._rules.role(path) in roles]

    def _use(self, path: str) -> Use | None:
        return next(filter(None, (find(path, self._files) for find in conventions().uses)), None)

    def _is_for_tests(self, path: str) -> bool:
        return any(re.search(each, self._files[path], re.MULTILINE) for each in conventions().test_libraries)

    def _belongs_to(self, folder: str, ecosystem: Conventions) -> bool:
        # Maven and Gradle build the same languages.
        kin = [each for each in ecosystem_conventions() if set(each.markers) & set(ecosystem.markers)]
        own = tuple(ending for each in kin for ending in (*each.languages, *each.markers))
        others = tuple(ending for each in ecosystem_conventions() for ending in each.languages)
        if any(path.endswith(own) for path in self._folders[folder]):
            return True
        is_in_a_project = any(
            join(above, marker) in self._files
            for above in folders_above(folder)
            for marker in ecosystem.markers
        )
        return is_in_a_project and not any(path.endswith(others) for path in self._folders[folder])

    def _named_folder(self, path: str) -> str | None:
        """The outermost whose name gives its files a role."""
        folders = (f"{folder}/" for folder in parents(path))
        return next((folder for folder in folders if self._rules.role(f"{folder}_") is not Role.CODE), None)

    def _is_used_by_the_product(self, path: str) -> bool:
        folder = self._named_folder(path)
        # Tests have whole applications of their own, and documentation has examples.
        is_an_app = self._rules.role(path) is Role.DOCS and folder == _above(path)
        if self._use(path) in ((Use.BUILT, Use.LOADED) if is_an_app else (Use.BUILT,)):
            return True
        importers = (each.importer for each in self._importers[path] if each.is_unconditional)
        code = [each for each in importers if self._rules.role(each) is Role.CODE and not is_manifest(each)]
        code = [each for each in code if not _RUNS_TESTS.search(each) and not self._is_for_tests(each)]
        is_with_tests = self._rules.role(path) is Role.TEST and bool(folder or _SUPPORTS_TESTS.search(path))
        # A script that nothing else uses may well borrow from the tests, to make sample data for example.
        return any(self._importers[each] for each in code) if is_with_tests else bool(code)

    def _is_all_product(self, folder: str) -> bool:
        inside = self._folders[folder]
        sources = list(filter(is_source, inside))
        if self._rules.role(f"{folder}_") is Role.DOCS:
            return len(sources) >= sum(path.endswith(_PROSE) for path in inside)
        return not any(map(self._is_for_tests, sources))

    def _has_own_tests(self, path: str) -> bool:
        """Then it is what is tested."""
        name = module_name(path).lower()
        stems = (
            posixpath.basename(each.importer).partition(".")[0].lower() for each in self._importers[path]
        )
        return any(re.sub(r"^test_|_?tests?$", "", stem) == name for stem in stems)

    def _is_named(self, path: str) -> bool:
        """By anything but the tests: in settings, in a manifest or in the documentation."""
        name = re.escape(module_name(path).encode(errors="surrogateescape"))
        named = re.compile(rb"""(["'`]\.?|\w[./])%s(["'`:./]|$)""" % name, re.MULTILINE)
        others = (each for each in self._files if each != path and self._rules.role(each) not in TRUSTED)
        return any(named.search(self._files[each]) for each in others if name in self._files[each])


def _above(path: str) -> str:
    """The folder that holds a file or a folder, with its slash."""
    return path[: path.rstrip("/").rfind("/") + 1]


def module_name(path: str) -> str:
    """The name by which it is imported."""
    stem = posixpath.basename(path).partition(".")[0]
    folder = posixpath.basename(posixpath.dirname(path))
    return folder if folder and matches(conventions().named_by_folder, path) else stem
