"""A git handle for each thread: libgit2 does not promise that one can be shared."""

import threading
from functools import cached_property
from pathlib import Path

import pygit2
from pygit2.enums import RepositoryOpenFlag


class PerThread(threading.local):
    def __init__(self, git_dir: Path) -> None:
        self._git_dir = git_dir

    @cached_property
    def git(self) -> pygit2.Repository:
        return pygit2.Repository(self._git_dir, RepositoryOpenFlag.NO_SEARCH)
