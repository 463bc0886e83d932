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
_WORD = re.compile(r"[A-Z]?[a-z0-9]+")
_OF_TESTS = re.compile(r"factories|test(s|ing|utils?|helpers?|support|data|cases?)?")
_OF_FAKES = re.compile(r"(fixture|fake|mock|stub)s?")
_FOR_DEVELOPERS = re.compile(
    r"(bench(mark)?|example|script|tool)s?|cypress|e2e|stories|config|noxfile|manage"
)
_NOT_OF_THE_PRODUCT = (_OF_TESTS, _OF_FAKES, _FOR_DEVELOPERS)
_IS_ENTRY = re.compile(r"(^|/)(__init__|index|main|lib|app)\.\w+$")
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
                if is_outermost and not _says(_OF_TESTS, folder) and not self._belongs_to(folder, ecosystem):
                    yield folder, Role.CODE

    def collected_tests(self) -> Iterator[tuple[str, str]]:
        for path in self._with_role(Role.CODE):
            if any(is_test(path, self._files) for is_test in conventions().unnamed_tests):
                is_shipped_helper = self._importers[path] and self._use(path) is Use.PUBLISHED
                yield path, UNSURE if is_shipped_helper else Role.TEST

    def used_code(self) -> Iterator[tuple[str, str]]:
        for path in self._with_role(Role.TEST, Role.DOCS):
            if not self._is_for_tests(path) and (self._is_taken_by_name(path) or self._is_imported(path)):
                folder = self._named_folder(path)
                yield folder if folder and self._is_all_product(folder) else path, Role.CODE

    def test_helpers(self) -> Iterator[tuple[str, str]]:
        for path in self._with_role(Role.CODE):
            roles = {self._rules.role(each.importer) for each in self._importers[path]}
            role = self._helpers_role(path) if roles and roles.issubset(TRUSTED) else None
            if role and not (is_manifest(path) or self._has_own_tests(path) or self._is_named(path)):
                yield path, role

    def _helpers_role(self, path: str) -> str | None:
        """Of a file that only tests import."""
        use, name = self._use(path), module_name(path)
        is_plainly_one = _says(_OF_TESTS, name)
        may_be_one = is_plainly_one or _says(_OF_FAKES, name) or self._is_for_tests(path)
        if use is Use.PRIVATE:
            return Role.TEST if may_be_one else UNSURE
        if use is None and is_plainly_one:
            return Role.TEST
        return UNSURE if may_be_one and use in (None, Use.PUBLISHED) else None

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

    def _is_taken_by_name(self, path: str) -> bool:
        """Tests have whole projects of their own, and documentation has examples: those do not count."""
        folder = self._named_folder(path)
        if self._rules.role(path) is Role.DOCS:
            return folder == _above(path) and self._use(path) is Use.LOADED
        beside_the_folder = _above(folder or path) + posixpath.basename(path)
        return self._use(path) is Use.BUILT and self._use(beside_the_folder) is Use.BUILT

    def _is_imported(self, path: str) -> bool:
        """By the product, and not by a script or a fake that borrows from the tests."""
        importers = self._product_importers(path)
        if self._rules.role(path) is Role.DOCS:
            return bool(importers)
        return any(_IS_ENTRY.search(each) or self._product_importers(each) for each in importers)

    def _product_importers(self, path: str) -> list[str]:
        importers = (each.importer for each in self._importers[path] if each.is_unconditional)
        return [
            each
            for each in importers
            if self._rules.role(each) is Role.CODE and not is_manifest(each) and not self._is_for_tests(each)
            if not any(_says(words, self._rules.without_void_names(each)) for words in _NOT_OF_THE_PRODUCT)
        ]

    def _is_all_product(self, folder: str) -> bool:
        inside = self._folders[folder]
        sources = list(filter(is_source, inside))
        if self._rules.role(f"{folder}_") is Role.DOCS:
            return len(sources) >= sum(path.endswith(_PROSE) for path in inside)
        # Nothing imports a test.
        is_used = all(self._importers[path] or self._is_taken_by_name(path) for path in sources)
        return is_used and not any(map(self._is_for_tests, sources))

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


def _says(words: re.Pattern[str], name: str) -> bool:
    return any(words.fullmatch(word.lower()) for word in _WORD.findall(name))


def _above(path: str) -> str:
    """The folder that holds a file or a folder, with its slash."""
    return path[: path.rstrip("/").rfind("/") + 1]


def module_name(path: str) -> str:
    """The name by which it is imported."""
    stem = posixpath.basename(path).partition(".")[0]
    folder = posixpath.basename(posixpath.dirname(path))
    return folder if folder and matches(conventions().named_by_folder, path) else stem
