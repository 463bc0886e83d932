"""A commit's files, read straight from the object store."""

from collections.abc import Iterable, Iterator, Mapping
from functools import cached_property

import pygit2

from mining.errors import MissingObject
from mining.files import EXECUTABLE, REGULAR, SUBMODULE, SYMLINK, Entry, File, git_mode, printable
from mining.missing import UNREADABLE, lacking, needing
from mining.tree_diff import Difference, differences


def stored_size(objects: pygit2.Odb, entry: Entry | None) -> int:
    """Reads only the header. Raises one of `UNREADABLE`."""
    return 0 if entry is None or entry.mode == SUBMODULE else objects.read_header(entry.blob)[1]


class Tree(Mapping[str, bytes]):
    """Maps the path of each regular file to its bytes; `entries` also has symlinks and submodules."""

    def __init__(
        self, git: pygit2.Repository, tree: pygit2.Tree, hidden: frozenset[str] = frozenset()
    ) -> None:
        self.git, self._objects = git, git.odb
        self._tree, self._hidden = tree, hidden
        self.id = " ".join([str(tree.id), *sorted(hidden)])

    def without(self, paths: Iterable[str]) -> "Tree":
        return Tree(self.git, self._tree, self._hidden.union(paths))

    def missing(self) -> list[str]:
        """The files whose content a partial or damaged clone lacks."""
        return [path for path, entry in self.entries.items() if not self.can_load(entry)]

    def without_missing(self) -> "Tree":
        return self.without(missing) if (missing := self.missing()) else self

    @cached_property
    def entries(self) -> dict[str, Entry]:
        found: dict[str, Entry] = {}
        pending = [("", self._tree)]
        while pending:
            prefix, folder = pending.pop()
            try:
                items = list(folder)
            except UNREADABLE as error:
                raise lacking(self.git, f"the folder {printable(prefix)} ({folder.id})") from error
            for item in items:
                if isinstance(item, pygit2.Tree):
                    pending.append((f"{prefix}{item.name}/", item))
                elif f"{prefix}{item.name}" not in self._hidden:
                    found[f"{prefix}{item.name}"] = Entry(git_mode(item.filemode), str(item.id))
        return dict(sorted(found.items()))

    def entry(self, path: str) -> Entry | None:
        try:
            item = self._tree[path]
        except (KeyError, ValueError):
            return None
        except pygit2.GitError as error:
            raise lacking(self.git, f"a folder above {printable(path)}") from error
        if isinstance(item, pygit2.Tree) or path in self._hidden:
            return None
        return Entry(git_mode(item.filemode), str(item.id))

    def object_id(self, path: str) -> str | None:
        """Of a file or a folder."""
        with needing(self.git, f"a folder above {printable(path)}"):
            return str(self._tree[path].id) if path in self._tree else None

    def file(self, path: str) -> File | None:
        return self.load(self.entry(path))

    def size(self, path: str) -> int:
        """The file's size, without loading it; 0 where there is no file."""
        return self.size_of(self.entry(path))

    def load(self, entry: Entry | None) -> File | None:
        """Any entry of this repository will do, as for `size_of`."""
        if entry is None:
            return None
        try:
            return File(b"" if entry.mode == SUBMODULE else self._objects.read(entry.blob)[1], entry.mode)
        except UNREADABLE as error:  # As a KeyError, it would pass for a file that the commit does not have.
            raise self._lacking(entry) from error

    def size_of(self, entry: Entry | None) -> int:
        try:
            return stored_size(self._objects, entry)
        except UNREADABLE as error:
            assert entry
            raise self._lacking(entry) from error

    def can_load(self, entry: Entry | None) -> bool:
        """Reads only the header, which also shows an object that a crash left empty."""
        try:
            stored_size(self._objects, entry)
        except UNREADABLE:
            return False
        return True

    def _lacking(self, entry: Entry) -> MissingObject:
        paths = (printable(path) for path, own in self.entries.items() if own.blob == entry.blob)
        return lacking(self.git, next(paths, f"the file {entry.blob}"))

    def differences(self, other: "Tree") -> Iterator[Difference]:
        return differences(self._objects, self._tree.id, other._tree.id)

    def paths_changed_in(self, other: "Tree") -> list[str]:
        return sorted(path for path, _, _ in self.differences(other))

    def __getitem__(self, path: str) -> bytes:
        file = self.file(path)
        if file is None or file.mode in (SYMLINK, SUBMODULE):
            raise KeyError(path)
        return file.data

    def __contains__(self, path: object) -> bool:
        """Mapping's own would load the file."""
        entry = self.entry(path) if isinstance(path, str) else None
        return entry is not None and entry.mode in (REGULAR, EXECUTABLE)

    def __iter__(self) -> Iterator[str]:
        return (path for path, entry in self.entries.items() if entry.mode in (REGULAR, EXECUTABLE))

    def __len__(self) -> int:
        return sum(1 for _ in self)
