"""The files in which two trees differ. libgit2's own diff lists every file of both, changed or not."""

import os
import re
import sys
from collections.abc import Iterator

import pygit2

from mining.files import Entry, git_mode

_ITEM = re.compile(rb"[0-7]+ [^\0]+\0.{20}", re.DOTALL)
_FOLDER = 0o040000

Difference = tuple[str, Entry | None, Entry | None]
"""A path, with its entry before and after."""


def differences(objects: pygit2.Odb, old: pygit2.Oid, new: pygit2.Oid) -> Iterator[Difference]:
    """Opens only the folders that differ, and only as far as the caller reads."""
    pending: list[tuple[str, list[pygit2.Oid | None]]] = [("", [old, new])]
    while pending:
        prefix, trees = pending.pop()
        before, after = [set(_ITEM.findall(objects.read(tree)[1]) if tree else ()) for tree in trees]
        folders: dict[str, list[pygit2.Oid | None]] = {}
        files: dict[str, list[Entry | None]] = {}
        for side, items in enumerate((before - after, after - before)):
            for item in items:
                digits, _, name = item[:-21].partition(b" ")
                path, mode = sys.intern(prefix + os.fsdecode(name)), int(digits, 8)
                if mode & 0o170000 == _FOLDER:
                    folders.setdefault(f"{path}/", [None, None])[side] = pygit2.Oid(item[-20:])
                else:
                    files.setdefault(path, [None, None])[side] = Entry(git_mode(mode), item[-20:].hex())
        yield from ((path, was, now) for path, (was, now) in sorted(files.items()) if was != now)
        pending += sorted(folders.items(), reverse=True)
