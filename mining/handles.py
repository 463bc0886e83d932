"""A git handle for each thread: libgit2 does not promise that one can be shared."""

import threading
from functools import cached_property
from pathlib import Path

import pygit2
from pygit2.enums import RepositoryOpenFlag


def clone_folder(git: pygit2.Repository) -> Path:
    """With no config file to say that a clone is bare, libgit2 takes the folder above for its work tree."""
    has_work_tree = git.workdir and (Path(git.workdir, ".git").exists() or "core.worktree" in git.config)
    return Path(git.workdir if has_work_tree else git.path).resolve()


class PerThread(threading.local):
    def __init__(self, git_dir: Path) -> None:
        self._git_dir = git_dir

    @cached_property
    def git(self) -> pygit2.Repository:
        return pygit2.Repository(self._git_dir, RepositoryOpenFlag.NO_SEARCH)
