"""The change from one commit to another: what it touches, how large it is, and how it splits."""

import posixpath
from array import array
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from typing import Any, cast

import pygit2

from mining.errors import MissingObject
from mining.files import SUBMODULE, Entry, is_safe_path, printable
from mining.limits import MOST_CHANGED_BYTES, MOST_CHANGED_FILES, MOST_COMPARED_LINES
from mining.missing import MISSING_OBJECTS, UNREADABLE, lacking, needing
from mining.patches import signed_lines
from mining.reason import Reason
from mining.repository import Repository
from mining.split import Role, Split, SplitRules, split
from mining.tree import Tree, stored_size
from mining.tree_diff import differences

_LARGEST_LFS_POINTER = 1023


def missing_objects(error: MissingObject) -> Reason:
    return Reason(MISSING_OBJECTS, f"the clone lacks {error.what}")


@dataclass(frozen=True)
class Size:
    files: int
    added: int
    removed: int

    @property
    def lines(self) -> int:
        return self.added + self.removed


Measures = dict[str, Any]
"""What a `Change` has read and worked out, in a form that can go to another process."""


class Change:
    """Holds no file's bytes, so that a history's worth of them fits in memory."""

    def __init__(
        self,
        repository: Repository,
        base_commit: str,
        commit: str,
        rules: SplitRules,
        measures: Measures | None = None,
    ) -> None:
        """With the `measures` of the same change under the same rules, nothing is read again."""
        self._repository, self._rules = repository, rules
        self.commit, self.base_commit = commit, base_commit
        if measures:
            vars(self).update(measures)
            return
        git = repository.git
        trees = [cast(pygit2.Commit, git[each]).tree_id for each in (base_commit, commit)]
        self._trees = tuple(map(str, trees))
        with needing(git, f"a folder that {commit[:10]} changes"):
            found = sorted(islice(differences(git.odb, *trees), MOST_CHANGED_FILES + 1))
        self._entries = {path: (old, new) for path, old, new in found}
        self.paths = list(self._entries)
        """Only some of them, if it `is_vast`."""
        self._roles = list(map(rules.role, self.paths))

    def measures(self) -> Measures:
        """Works out all that mining will ask of a change to both code and tests."""
        if self.with_role(Role.CODE) and self.has_tests:
            _ = self.size, self.has_mixed_files
        left_out = ("_repository", "_rules", "commit", "base_commit", "_sizes")
        return {name: value for name, value in vars(self).items() if name not in left_out}

    @property
    def base_tree(self) -> str:
        return self._trees[0]

    @property
    def base(self) -> Tree:
        return self._tree(0)

    @property
    def tree(self) -> Tree:
        return self._tree(1)

    def _tree(self, side: int) -> Tree:
        git = self._repository.git
        return Tree(git, cast(pygit2.Tree, git[self._trees[side]]))

    def with_role(self, *roles: Role) -> list[str]:
        return [path for path, role in zip(self.paths, self._roles, strict=True) if role in roles]

    def entries(self, paths: Iterable[str]) -> dict[str, Entry | None]:
        """As the fix leaves them."""
        return {path: self._entries[path][1] for path in paths}

    @cached_property
    def has_mixed_files(self) -> bool:
        """Without any, its split follows from the paths alone."""
        return any(map(self._rules.mixed_format, self.paths))

    @property
    def is_vast(self) -> bool:
        """It changes too many files to list, so whether it has code and tests is not known."""
        return len(self.paths) > MOST_CHANGED_FILES

    @cached_property
    def has_tests(self) -> bool:
        kept = self.entries(self.with_role(Role.TEST)).values()
        return any(kept) or any(map(self._has_inner_tests, self.paths))

    def _has_inner_tests(self, path: str) -> bool:
        """Whether it changes tests that live inside a source file."""
        form = self._rules.mixed_format(path)
        if form is None or form.holds_settings or self.unusable or not (file := self.tree.file(path)):
            return False
        return path in split(self.base, {path: file}, self._rules).hidden

    @property
    def folders(self) -> set[str]:
        return {posixpath.dirname(path) for path in self.with_role(Role.CODE)}

    @cached_property
    def missing(self) -> MissingObject | None:
        """Names a file that it changes, and that the clone lacks on either side of it."""
        for path in () if self.is_vast else self.paths:
            if path not in self._sizes:
                return lacking(self._repository.git, f"{printable(path)}, which {self.commit[:10]} changes")
        return None

    @cached_property
    def _sizes(self) -> dict[str, tuple[int, int]]:
        """Before and after, of each file that the clone has on both sides."""
        objects, sizes = self._repository.git.odb, {}
        for path, (old, new) in self._entries.items():
            with suppress(*UNREADABLE):
                sizes[path] = stored_size(objects, old), stored_size(objects, new)
        return sizes

    @cached_property
    def unusable(self) -> Reason | None:
        """Why its files cannot be stored or laid out, found without loading a large one."""
        if self.is_vast:
            return Reason("too_large", f"it changes over {MOST_CHANGED_FILES:,} files, which no task may")
        if self.missing:
            return missing_objects(self.missing)
        sizes = self._sizes
        if (total := sum(map(max, sizes.values()))) > MOST_CHANGED_BYTES:
            largest = printable(max(sizes, key=lambda path: max(sizes[path])))
            return Reason(
                "too_large",
                f"the files that it changes hold {total:,} bytes, and the limit is {MOST_CHANGED_BYTES:,}; "
                f"the largest is {largest}",
            )
        code_bytes = sum(max(sizes[path]) for path in self.with_role(Role.CODE))
        if code_bytes > MOST_COMPARED_LINES and self._lines_to_compare() > MOST_COMPARED_LINES:
            return Reason(
                "too_large", f"the code files that it changes hold over {MOST_COMPARED_LINES:,} lines"
            )
        for path, (old, new) in self._entries.items():
            if not is_safe_path(path) or printable(path) != path:
                return Reason(
                    "unsafe_path", f"it changes {printable(path)!r}, which cannot be checked out safely"
                )
            if any(entry and entry.mode == SUBMODULE for entry in (old, new)):
                return Reason("submodules", f"it changes the submodule {path}")
            may_point = sizes[path][1] <= _LARGEST_LFS_POINTER and self._rules.role(path) is not Role.DOCS
            if may_point and (file := self.tree.load(new)) and file.is_lfs_pointer:
                return Reason("lfs", f"it changes {path}, whose content is in Git LFS")
        return None

    def _lines_to_compare(self) -> int:
        tree = self.tree
        sides = (filter(None, map(tree.load, self._entries[path])) for path in self.with_role(Role.CODE))
        return sum(max(file.data.count(b"\n") for file in files) for files in sides)

    @cached_property
    def code_lines(self) -> "array[int]":
        """The changed lines of code, hashed without white space and sorted: odd if added, else even."""
        hashes = [
            hash(line.strip()) & ~1 | (sign == "+")
            for path in ([] if self.unusable else self.with_role(Role.CODE))
            for sign, line in signed_lines(self._repository.git, *self._entries[path])
        ]
        return array("q", sorted(hashes))

    @cached_property
    def size(self) -> Size:
        added = sum(line & 1 for line in self.code_lines)
        return Size(len(self.with_role(Role.CODE)), added, len(self.code_lines) - added)

    def split(self) -> Split:
        base = self.base
        return split(base, {path: base.load(new) for path, (_, new) in self._entries.items()}, self._rules)
