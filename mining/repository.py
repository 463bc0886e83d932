"""Open the user's clone for reading, and say what is wrong with one that cannot be mined."""

import os
import re
import shlex
from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, datetime
from functools import cached_property
from pathlib import Path

import pygit2
from pygit2.enums import ObjectType, Option

from mining.errors import BadSource
from mining.handles import PerThread, clone_folder
from mining.limits import MOST_COMMIT_BYTES, MOST_MESSAGE_BYTES
from mining.missing import needing
from mining.tree import Tree

_HASH = re.compile(r"[0-9a-f]{40}")
_VERSION_TAG = re.compile(r"refs/tags/((?:[\w.-]*[-_/])?v?\d+(?:\.\d+)+[\w.+-]*)")

# As git does: hashing each object again as it is read takes most of the time, and zlib has a checksum.
pygit2.settings.enable_strict_hash_verification(False)
# Older versions of git mark a partial clone so. It asks only that a missing object be no surprise.
pygit2.option(Option.SET_EXTENSIONS, ["partialclone"], 1)
# A commit that is added to a partial clone's names files that are not there.
pygit2.option(Option.ENABLE_STRICT_OBJECT_CREATION, False)
# A walk reads each commit once. Cached, a long history's commits would take hundreds of megabytes.
pygit2.settings.cache_object_limit(ObjectType.COMMIT, 0)
pygit2.settings.cache_max_size(4_000_000)
# By default all of a pack that was ever read stays mapped, and counts as this process's memory.
pygit2.settings.mwindow_size = 1 << 20
pygit2.settings.mwindow_mapped_limit = 16 << 20


def commit_date(commit: pygit2.Commit) -> datetime:
    return datetime.fromtimestamp(commit.commit_time, UTC)


def has_long_message(commit: pygit2.Commit) -> bool:
    return len(commit.raw_message) > MOST_MESSAGE_BYTES


def refuse_huge_commit(objects: pygit2.Odb, commit: str) -> None:
    kind, size = objects.read_header(commit)
    if size > MOST_COMMIT_BYTES and kind == ObjectType.COMMIT:
        raise BadSource(
            f"The commit {commit} has a message of {size:,} bytes, and no history is read past one of over "
            f"{MOST_COMMIT_BYTES:,}. Name an earlier commit with --branch, or mine a copy of the clone in "
            "which that message is shortened."
        )


def commit_message(commit: pygit2.Commit) -> str:
    if has_long_message(commit):
        return commit.raw_message[:1000].partition(b"\n")[0].decode(errors="replace")
    try:
        return commit.message
    except (UnicodeError, LookupError):
        return commit.raw_message.decode(errors="replace")


class Repository:
    """A clone with all of its commits, if not all of their files. Nothing here writes to it."""

    def __init__(self, path: Path) -> None:
        if not path.is_dir():
            raise BadSource(f"{path} is not a folder. Give the path of a git clone, or a git URL.")
        try:
            found = pygit2.discover_repository(path)
            if found is None:
                raise BadSource(f"{path} is not a git repository. Give the path of a clone, or a git URL.")
            self._git_dir = Path(found)
            self._handles = PerThread(self._git_dir)
            self.path = clone_folder(self.git)
        except (pygit2.GitError, ValueError, OSError) as error:
            raise BadSource(_cannot_open(path, str(error))) from error
        self._check_complete()

    @property
    def git(self) -> pygit2.Repository:
        return self._handles.git

    @property
    def common_dir(self) -> Path:
        """Where its objects are: a linked work tree keeps them with the main one."""
        pointer = self._git_dir / "commondir"
        return (self._git_dir / (pointer.read_text().strip() if pointer.exists() else "")).resolve()

    @property
    def folders(self) -> list[Path]:
        """Every folder that holds this clone's files or history, its other work trees included."""
        common = self.common_dir
        main = common.parent if common.name == ".git" else common
        folders = [self.path, self._git_dir.resolve(), main, *_linked_work_trees(common)]
        return list(dict.fromkeys([*folders, *_borrowed_stores(common / "objects")]))

    @property
    def remote_urls(self) -> list[str]:
        return [remote.url for remote in self.git.remotes if remote.url]

    def commit(self, revision: str) -> pygit2.Commit:
        for name in (revision, f"origin/{revision}"):
            try:
                if target := self._target(name):
                    refuse_huge_commit(self.git.odb, target)
                return self.git.revparse_single(name).peel(pygit2.Commit)
            except (KeyError, ValueError, pygit2.GitError):
                continue
        if revision == "HEAD":
            raise BadSource(f"{self.path} has no branch checked out. Name one with --branch.")
        raise BadSource(
            f"{self.path} has no commit or branch {revision!r}. Check the spelling, or fetch it: "
            f"{self._git_command('fetch --all')}"
        )

    def _target(self, name: str) -> str | None:
        """What a whole hash or a reference names, found without loading it."""
        try:
            return (
                name if _HASH.fullmatch(name) else str(self.git.lookup_reference_dwim(name).resolve().target)
            )
        except (KeyError, ValueError, pygit2.GitError):
            return None

    def is_ancestor(self, first: str, last: str) -> bool:
        """A commit counts as its own ancestor."""
        older, newer = self.commit(first).id, self.commit(last).id
        with needing(self.git, f"a commit before {last}"):
            return older == newer or self.git.descendant_of(newer, older)

    def first_parents(self, commit: str) -> Iterator[str]:
        found = self.commit(commit)
        while found.parent_ids:
            with needing(self.git, f"the commit {found.parent_ids[0]}"):
                found = found.parents[0]
            yield str(found.id)

    def has_object(self, prefix: str) -> bool:
        """Loads nothing: the object may be huge."""
        if _HASH.fullmatch(prefix):
            return self.git.odb.exists(prefix)
        for store in self.git.odb.backends:
            # ValueError is for a prefix that several objects share, or one that is no hash.
            with suppress(KeyError, ValueError):
                store.exists_prefix(prefix)
                return True
        return False

    def tree(self, revision: str) -> Tree:
        commit = self.commit(revision)
        with needing(self.git, f"the files of {commit.id}"):
            return Tree(self.git, commit.tree)

    def last_release(self, revision: str) -> str | None:
        """The nearest version tag at or before the commit, for builds that take their version from tags."""
        if not self._version_tags:
            return None
        with needing(self.git, f"a commit before {revision}"):
            for commit in self.git.walk(self.commit(revision).id):
                if tag := self._version_tags.get(commit.id):
                    return tag
        return None

    @cached_property
    def _version_tags(self) -> dict[pygit2.Oid, str]:
        tags = {}
        for name in sorted(self.git.references, reverse=True):
            if match := _VERSION_TAG.fullmatch(name):
                try:
                    tags[self.git.references[name].peel(pygit2.Commit).id] = match[1]
                except (KeyError, ValueError, pygit2.GitError):
                    continue  # A tag may point at a blob, or at nothing.
        return tags

    def _check_complete(self) -> None:
        if self.git.head_is_unborn and not any(True for _ in self.git.references):
            raise BadSource(f"{self.path} has no commits. Point fixmill at a repository with a history.")
        if self.git.is_shallow:
            raise BadSource(
                f"{self.path} is a shallow clone, so most of its history is missing. Complete it: "
                f"{self._git_command('fetch --unshallow')}"
            )

    def _git_command(self, arguments: str) -> str:
        return f"git -C {shlex.quote(str(self.path))} {arguments}"


def _linked_work_trees(common_dir: Path) -> list[Path]:
    pointers = sorted(common_dir.glob("worktrees/*/gitdir"))
    git_files = (each.parent / os.fsdecode(each.read_bytes().strip()) for each in pointers)
    return [file.parent.resolve() for file in git_files if os.path.isfile(file)]


def _borrowed_stores(objects: Path) -> list[Path]:
    """Those that `git clone --shared` or `--reference` left the objects in, and theirs in turn."""
    stores = [objects]
    for store in stores:
        with suppress(OSError):
            for line in (store / "info" / "alternates").read_bytes().splitlines():
                other = (store / os.fsdecode(line)).resolve()
                if line and not line.startswith(b"#") and other not in stores:
                    stores.append(other)
    return stores[1:]


def _cannot_open(path: Path, cause: str) -> str:
    if "not owned by" in cause:
        trust = f"git config --global --add safe.directory {shlex.quote(str(path.resolve()))}"
        return f"{path} belongs to another user. If you trust it, run: {trust}"
    return (
        f"{path} cannot be read as a git repository ({cause}). Make a plain clone of it and give that: "
        f"git clone --no-local {shlex.quote(str(path))} NEW_FOLDER"
    )
