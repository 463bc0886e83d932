"""Changes as git patches and hunks, for people and screens. Grading never goes through a patch."""

import re
import tempfile
from dataclasses import dataclass

import pygit2
from pygit2.enums import DiffOption, FileMode

from mining.files import Changes, Entry, File
from mining.tree import Tree

_CHANGED_LINE = re.compile(r"\n([+-])([^\n]*)")
# As far as git looks for the zero byte that marks a binary file.
_SNIFFED = 8000


@dataclass(frozen=True)
class LineChanges:
    added: dict[int, str]
    """By line number in the new file."""
    removed: list[str]

    def __len__(self) -> int:
        return len(self.added) + len(self.removed)


def git_patch(base: Tree, changes: Changes) -> bytes:
    """A patch that `git apply` turns the base into the changed tree with, byte for byte."""
    with tempfile.TemporaryDirectory() as folder:
        scratch = pygit2.init_repository(folder, bare=True)
        old = _write_tree(scratch, {path: base.file(path) for path in changes})
        new = _write_tree(scratch, changes)
        diff = old.diff_to_tree(new, flags=DiffOption.SHOW_BINARY)
        return b"".join(patch.data for patch in diff if patch is not None)


def line_changes(old: File | None, new: File | None) -> LineChanges:
    from unidiff.patch import PatchSet

    patch = pygit2.Patch.create_from(old.data if old else b"", new.data if new else b"", context_lines=0)
    text = patch.data.decode(errors="replace")
    hunks = [hunk for file in PatchSet(f"{line}\n" for line in text.split("\n")[:-1]) for hunk in file]
    lines = [line for hunk in hunks for line in hunk]
    return LineChanges(
        added={line.target_line_no or 0: line.value.rstrip("\r\n") for line in lines if line.is_added},
        removed=[line.value.rstrip("\r\n") for line in lines if line.is_removed],
    )


def signed_lines(git: pygit2.Repository, old: Entry | None, new: Entry | None) -> list[tuple[str, str]]:
    """The lines of `line_changes`, each after its + or -. Several times as quick, for whole histories."""
    blobs = [git[entry.blob].peel(pygit2.Blob) if entry else None for entry in (old, new)]
    if any(blob is not None and b"\0" in bytes(memoryview(blob)[:_SNIFFED]) for blob in blobs):
        return []
    # Without FORCE_TEXT, the clone's .gitattributes would have a say.
    patch = pygit2.Patch.create_from(blobs[0], blobs[1], flag=DiffOption.FORCE_TEXT, context_lines=0)
    hunks = patch.data.partition(b"\n@@ ")[2].decode(errors="replace")
    return _CHANGED_LINE.findall(hunks)


def _write_tree(scratch: pygit2.Repository, files: Changes) -> pygit2.Tree:
    index = pygit2.Index()
    for path, file in files.items():
        if file is not None:
            index.add(pygit2.IndexEntry(path, scratch.create_blob(file.data), FileMode(file.mode)))
    return scratch[index.write_tree(scratch)].peel(pygit2.Tree)
