"""Objects that a partial or damaged clone lacks. Nothing here, or in libgit2, ever fetches one."""

import re
import shlex
from collections.abc import Iterator
from contextlib import contextmanager

import pygit2

from mining.errors import MissingObject
from mining.handles import clone_folder

MISSING_OBJECTS = "missing_objects"
UNREADABLE = (KeyError, pygit2.GitError)
"""What pygit2 raises for an object that is absent, and for one that is corrupt."""

_PARTIAL = re.compile(r"remote\.(.+)\.partialclonefilter")


def lacking(git: pygit2.Repository, what: str) -> MissingObject:
    return MissingObject(what, how_to_complete(git))


@contextmanager
def needing(git: pygit2.Repository, what: str) -> Iterator[None]:
    """Around calls that read `what`, and that have no other cause to fail."""
    try:
        yield
    except UNREADABLE as error:
        raise lacking(git, what) from error


def how_to_complete(git: pygit2.Repository) -> str:
    command = f"git -C {shlex.quote(str(clone_folder(git)))}"
    for entry in git.config:
        if match := _PARTIAL.fullmatch(entry.name):
            remote = shlex.quote(match[1])
            return (
                f"Complete it: {command} config --unset remote.{remote}.partialclonefilter && "
                f"{command} fetch --refetch {remote}"
            )
    return "Clone the repository again, with no --filter, and set `repository` in fixmill.toml to that clone."
