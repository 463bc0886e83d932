"""Split a change into gold code and hidden tests. What counts as a test is given as data."""

from collections.abc import Mapping, Sequence
from copy import copy
from dataclasses import dataclass, replace
from enum import StrEnum
from itertools import chain
from typing import Protocol

from mining.files import SUBMODULE, SYMLINK, Changes, File, parents
from mining.path_patterns import matcher
from mining.tree import Tree


class Role(StrEnum):
    CODE = "code"
    TEST = "test"
    """Tests, with their fixtures and helpers."""
    RUNNER = "runner"
    """The test runner's settings: they go with the tests, but a change to them alone tests nothing."""
    DOCS = "docs"
    """Prose and project housekeeping: part of the gold, but no test may depend on it."""
    GENERATED = "generated"
    """Lock files and generated code: part of the gold, but not counted in its size."""


TRUSTED = (Role.TEST, Role.RUNNER)
"""What grades a submission, and so never comes from it."""
Findings = Mapping[str, str]
"""The files and folders whose use in a project outranks their names."""


class MixedFormat(Protocol):
    """A kind of file that holds both code and tests or runner settings."""

    holds_settings: bool
    """The part that is not code is the runner's settings, which an honest fix has no cause to change."""

    def parts(self, data: bytes) -> tuple[object, object]:
        """Comparable forms of the code and of the tests in it. Raises ValueError if it cannot be read."""

    def combine(self, code_from: bytes, tests_from: bytes) -> bytes:
        """One file with the code of the first and the tests of the second."""


class SplitRules:
    """Gitignore-style patterns by role; the first role that matches decides, and the default is code."""

    def __init__(
        self,
        roles: Sequence[tuple[str, Sequence[str]]],
        mixed: Mapping[str, MixedFormat],
        declared: Sequence[tuple[str, Sequence[str]]] = (),
    ) -> None:
        """What the user has `declared` comes first, then any findings, and then `roles`."""
        self._roles, self._declared = (
            [(Role(role), matcher(patterns)) for role, patterns in each if patterns]
            for each in (roles, declared)
        )
        self.findings: Findings = {}
        self._mixed = [(matcher([pattern]), form) for pattern, form in mixed.items()]
        self._known: dict[str, Role] = {}
        self._forms: dict[str, MixedFormat | None] = {}

    def with_findings(self, findings: Findings) -> "SplitRules":
        """A file's finding is its role. A folder's, whose key ends in a slash, voids the folder's name."""
        if findings == self.findings:
            return self
        rules = copy(self)
        rules.findings, rules._known, rules._forms = findings, {}, {}
        return rules

    def role(self, path: str) -> Role:
        if path not in self._known:
            found = (role for role in Role if role == self.findings.get(path))
            plain = self.without_void_names(path)
            candidates = chain(
                (role for role, matches in self._declared if matches(path)),
                found,
                (role for role, matches in self._roles if matches(plain)),
            )
            self._known[path] = next(candidates, Role.CODE)
        return self._known[path]

    def without_void_names(self, path: str) -> str:
        """The path as the patterns should see it."""
        for folder in reversed(parents(path)) if self.findings else ():
            if f"{folder}/" in self.findings:
                path = f"{folder[: folder.rfind('/') + 1]}_{path[len(folder) :]}"
        return path

    def is_declared_code(self, path: str) -> bool:
        """By a pattern, and not by default."""
        patterns = (*self._declared, *self._roles)
        return any(role is Role.CODE and matches(path) for role, matches in patterns)

    def mixed_format(self, path: str) -> MixedFormat | None:
        if self.role(path) is not Role.CODE:
            return None
        if path not in self._forms:
            self._forms[path] = next((form for matches, form in self._mixed if matches(path)), None)
        return self._forms[path]


@dataclass(frozen=True)
class Split:
    gold: Changes
    hidden: Changes


def split(base: Tree, changes: Changes, rules: SplitRules) -> Split:
    gold: dict[str, File | None] = {}
    hidden: dict[str, File | None] = {}
    for path, new in changes.items():
        form = rules.mixed_format(path)
        if rules.role(path) in TRUSTED:
            hidden[path] = new
        elif form is None:
            gold[path] = new
        else:
            try:
                code = merge(form, code_from=new, tests_from=base.file(path))
            except ValueError:
                code = new
            if code != base.file(path):
                gold[path] = code
            if code != new:
                hidden[path] = new
    return Split(gold, hidden)


def merge(form: MixedFormat, *, code_from: File | None, tests_from: File | None) -> File | None:
    """Join one version's code with another's tests. Raises ValueError if either cannot be read.

    A version that already has both parts is returned untouched, which is what lets the gold and the
    hidden tests rebuild the fix byte for byte.
    """
    if any(file and file.mode in (SYMLINK, SUBMODULE) for file in (code_from, tests_from)):
        raise ValueError("not a regular file")
    code_data, tests_data = (file.data if file else b"" for file in (code_from, tests_from))
    try:
        (wanted_code, own_tests), (own_code, wanted_tests) = form.parts(code_data), form.parts(tests_data)
        if own_tests == wanted_tests:
            return code_from
        if own_code == wanted_code:
            return tests_from
        return replace(tests_from or code_from or File(b""), data=form.combine(code_data, tests_data))
    except Exception as error:  # Parsers fail on odd input in their own ways, as with a RecursionError.
        raise ValueError(str(error)) from error
