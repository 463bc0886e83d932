"""One landing's change: what it touches, how large it is, and how it splits."""

import posixpath
from array import array
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from typing import cast

import pygit2

from mining.errors import MissingObject
from mining.files import SUBMODULE, Entry, is_safe_path, printable
from mining.history import Landing
from mining.limits import MOST_CHANGED_BYTES, MOST_CHANGED_FILES, MOST_COMPARED_LINES
from mining.missing import MISSING_OBJECTS, lacking, needing
from mining.patches import signed_lines
from mining.reason import Reason
from mining.repository import Repository, commit_message
from mining.split import Role, Split, SplitRules, split
from mining.tree import Tree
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


class Fix:
    """Holds no file's bytes, so that a history's worth of them fits in memory."""

    def __init__(self, repository: Repository, landing: Landing, rules: SplitRules) -> None:
        assert landing.base is not None
        self._repository, self._rules = repository, rules
        self.landing = landing
        self.commit, self.base_commit = landing.tip.id, landing.base
        git = repository.git
        self._trees = [cast(pygit2.Commit, git[commit]).tree_id for commit in (self.base_commit, self.commit)]
        with needing(git, f"a folder that {self.commit[:10]} changes"):
            found = sorted(islice(differences(git.odb, *self._trees), MOST_CHANGED_FILES + 1))
        self._entries = {path: (old, new) for path, old, new in found}
        self.paths = list(self._entries)
        """Only some of them, if it `is_vast`."""
        self._roles = list(map(rules.role, self.paths))
        self.rejection: Reason | None = None
        self.holds: list[Reason] = []
        self.flags: list[str] = []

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

    @property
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

    @property
    def subject(self) -> str:
        """A merge's own only names a branch."""
        notes = self.landing.commits
        telling = [note for note in notes if note.closes] or [note for note in notes if len(note.parents) < 2]
        return printable((telling or [self.landing.tip])[0].subject)

    def messages(self) -> list[str]:
        """The messages that its authors wrote; a merge's own is mostly boilerplate."""
        notes = [note for note in self.landing.commits if len(note.parents) < 2] or self.landing.commits
        return [commit_message(self._repository.commit(note.id)) for note in notes]

    @cached_property
    def missing(self) -> MissingObject | None:
        """Names a file that it changes, and that the clone lacks on either side of it."""
        tree = self.tree
        for path, sides in ({} if self.is_vast else self._entries).items():
            if not all(map(tree.can_load, sides)):
                return lacking(tree.git, f"{printable(path)}, which {self.commit[:10]} changes")
        return None

    @cached_property
    def unusable(self) -> Reason | None:
        """Why its files cannot be stored or laid out, found without loading a large one."""
        if self.is_vast:
            return Reason("too_large", f"it changes over {MOST_CHANGED_FILES:,} files, which no task may")
        if self.missing:
            return missing_objects(self.missing)
        tree = self.tree
        sizes = {path: (tree.size_of(old), tree.size_of(new)) for path, (old, new) in self._entries.items()}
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
            if may_point and (file := tree.load(new)) and file.is_lfs_pointer:
                return Reason("lfs", f"it changes {path}, whose content is in Git LFS")
        return None

    def _lines_to_compare(self) -> int:
        tree = self.tree
        sides = (filter(None, map(tree.load, self._entries[path])) for path in self.with_role(Role.CODE))
        return sum(max(file.data.count(b"\n") for file in files) for files in sides)

    @cached_property
    def code_lines(self) -> "array[int]":
        """The changed lines of code, hashed without white space and sorted: odd if added, else even."""
        hashes = (
            hash(line.strip()) & ~1 | (sign == "+")
            for path in ([] if self.unusable else self.with_role(Role.CODE))
            for sign, line in signed_lines(self._repository.git, *self._entries[path])
        )
        return array("q", sorted(hashes))

    @cached_property
    def size(self) -> Size:
        added = sum(line & 1 for line in self.code_lines)
        return Size(len(self.with_role(Role.CODE)), added, len(self.code_lines) - added)

    def split(self) -> Split:
        base = self.base
        return split(base, {path: base.load(new) for path, (_, new) in self._entries.items()}, self._rules)
