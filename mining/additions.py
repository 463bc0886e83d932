"""Commits that no clone holds, kept in a store of their own that borrows the clone's objects."""

import os
import shutil
import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path

import pygit2
from filelock import FileLock
from pygit2.enums import FileMode

from mining.errors import BadSource
from mining.files import Changes, parents
from mining.handles import PerThread
from mining.repository import Repository
from mining.sealed import AUTHOR
from mining.tree import Tree


class Additions:
    def __init__(self, folder: Path, clone: Repository | None) -> None:
        self._folder, self._clone = folder, clone
        self._handles = PerThread(folder)
        folder.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(folder.with_suffix(".lock")):
            if not folder.exists():
                self._create()

    def commit(self, parent: str | None, changes: Changes, message: str) -> str:
        git, index = self._git, pygit2.Index()
        if parent:
            index.read_tree(git[parent].peel(pygit2.Tree))
        folders = {folder for path, file in changes.items() if file for folder in parents(path)}
        for path in [entry.path for entry in index]:
            if path in changes or path in folders or any(map(changes.get, parents(path))):
                index.remove(path)
        for path, file in changes.items():
            if file:
                index.add(pygit2.IndexEntry(path, git.create_blob(file.data), FileMode(file.mode)))
        tree = index.write_tree(git)
        return str(git.create_commit(None, AUTHOR, AUTHOR, message, tree, [parent] if parent else []))

    def patched(self, commit: str, *patches: str) -> Changes:
        """What the patches change, one after another. Raises ValueError if one does not apply."""
        if shutil.which("git") is None:
            raise BadSource("Applying a patch needs the git program. Install git.")
        with tempfile.TemporaryDirectory() as scratch:
            self._run_git(scratch, "read-tree", commit)
            for patch in filter(str.strip, patches):
                ended = patch if patch.endswith("\n") else f"{patch}\n"
                self._run_git(scratch, "apply", "--cached", "--whitespace=nowarn", given=ended)
            tree = self.tree(self._run_git(scratch, "write-tree", "--missing-ok"))
        return {path: tree.file(path) for path in self.tree(commit).paths_changed_in(tree)}

    def has(self, commit: str) -> bool:
        return commit in self._git

    def tree(self, revision: str) -> Tree:
        return Tree(self._git, self._git[revision].peel(pygit2.Tree))

    def last_release(self, revision: str) -> str | None:
        start = self._in_clone(revision)
        return self._clone.last_release(start) if self._clone and start else None

    def is_ancestor(self, first: str, last: str) -> bool:
        """An added commit stands where the commit that it was added to does."""
        older, newer = self._in_clone(first), self._in_clone(last)
        return bool(self._clone and older and newer and self._clone.is_ancestor(older, newer))

    def first_parents(self, commit: str) -> Iterator[str]:
        if self._clone and (start := self._in_clone(commit)):
            yield from ([start] if start != commit else [])
            yield from self._clone.first_parents(start)

    def _in_clone(self, revision: str) -> str | None:
        if self._clone is None:
            return None
        while len(revision) == 40 and not self._clone.has_object(revision) and self.has(revision):
            revision = str(self._git[revision].peel(pygit2.Commit).parent_ids[0])
        return revision

    @property
    def _git(self) -> pygit2.Repository:
        return self._handles.git

    def _create(self) -> None:
        unfinished = self._folder.with_suffix(".part")
        shutil.rmtree(unfinished, ignore_errors=True)
        pygit2.init_repository(unfinished, bare=True).free()
        if self._clone:
            objects = self._clone.common_dir / "objects"
            (unfinished / "objects" / "info" / "alternates").write_bytes(os.fsencode(objects.resolve()))
        unfinished.rename(self._folder)

    def _run_git(self, scratch: str, *arguments: str, given: str = "") -> str:
        variables = {"GIT_DIR": str(self._folder), "GIT_INDEX_FILE": f"{scratch}/index"}
        variables |= {"PATH": os.environ.get("PATH", os.defpath), "GIT_CONFIG_NOSYSTEM": "1"}
        done = subprocess.run(
            ["git", *arguments],
            input=given.encode(errors="replace"),
            capture_output=True,
            cwd=scratch,
            env=variables,
        )
        if done.returncode:
            raise ValueError(done.stderr.decode(errors="replace").strip().splitlines()[-1])
        return done.stdout.decode().strip()
