"""Host files that an agent brings into its sandbox, checked so that they cannot bring the answer too."""

import hashlib
import os
import stat
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path

import pygit2

from corpus.task import Task
from env_recipes.copies import Likeness
from env_recipes.sandboxes import base
from harness.errors import BadAgent

_SANDBOX_FOLDERS = (
    *(base.TOOLS, base.SHARED, base.PROJECT, base.WORKSPACE, base.AGENT_INSTALLS, base.JOB),
    *("/proc", "/sys", "/dev"),
)
# A mount may lie inside these, but may not cover them.
_SYSTEM_FOLDERS = ("/usr/bin", "/usr/lib", "/bin", "/etc", "/tmp", base.HOME)
_MOST_FILES = 500_000


@dataclass(frozen=True)
class Mount:
    path: Path
    digest: str
    files: tuple[str, ...]

    def copy_of_project(self, likeness: Likeness, task: Task) -> str | None:
        solutions = [step.reference.commit for step in task.steps if step.reference and step.reference.commit]
        for git_dir in (Path(file).parent for file in self.files if file.endswith("/HEAD")):
            if (git_dir / "objects").is_dir() and any(_has_commit(git_dir, each) for each in solutions):
                return str(git_dir)
        return copy_among(self.files, likeness)


def copy_among(files: Iterable[str], likeness: Likeness) -> str | None:
    named = [file for file in files if likeness.may_be_in(file)]
    return next((mask.path for mask in likeness.copies_among(named)), None)


def _has_commit(git_dir: Path, commit: str) -> bool:
    try:
        return commit in pygit2.Repository(git_dir, pygit2.enums.RepositoryOpenFlag.NO_SEARCH)
    except pygit2.GitError:
        return False


def open_mount(given: Path, private: Mapping[Path, str]) -> Mount:
    """`private` holds the folders that no agent may see, each with what it is."""
    path = Path(os.path.abspath(given.expanduser()))
    if not path.exists():
        raise BadAgent(f"--mount {given} does not exist. Give the file or folder that holds your agent.")
    real = path.resolve()
    for folder, what in private.items():
        if real.is_relative_to(folder.resolve()) or folder.resolve().is_relative_to(real):
            raise BadAgent(
                f"--mount {given} overlaps {what}, {folder}. Move your agent to a folder of its own."
            )
    if Path.home().resolve().is_relative_to(real):
        raise BadAgent(f"--mount {given} holds your home folder. Mount only the folder of your agent.")
    covered = [
        folder for folder in (*_SANDBOX_FOLDERS, *_SYSTEM_FOLDERS) if Path(folder).is_relative_to(path)
    ]
    if taken := covered + [folder for folder in _SANDBOX_FOLDERS if path.is_relative_to(folder)]:
        raise BadAgent(f"--mount {given} overlaps the sandbox's own {taken[0]}. Move your agent elsewhere.")
    try:
        return _read(path)
    except OSError as error:
        raise BadAgent(f"--mount {given} cannot be read: {error}.") from error


def _read(path: Path) -> Mount:
    files = [] if path.is_dir() else [str(path)]
    for folder, subfolders, names in os.walk(path):
        links = [name for name in subfolders if os.path.islink(os.path.join(folder, name))]
        files += [os.path.join(folder, name) for name in names + links]
        if len(files) > _MOST_FILES:
            raise BadAgent(
                f"--mount {path} holds over {_MOST_FILES:,} files. Mount only what your agent needs."
            )
    digest = hashlib.sha256()
    for file in sorted(files):
        mode = (os.stat if file == str(path) else os.lstat)(file).st_mode
        if not (stat.S_ISREG(mode) or stat.S_ISLNK(mode)):
            raise BadAgent(
                f"{file} is a socket, pipe or device, which would lead out of the sandbox. Remove it."
            )
        # Using the agent on the host changes these, and leaves it the same agent.
        if "/__pycache__/" not in file and "/.git/" not in file:
            digest.update(b"%s\0%o\0" % (os.fsencode(file), mode & 0o170100))
            if stat.S_ISLNK(mode):
                digest.update(os.fsencode(os.readlink(file)))
            else:
                with open(file, "rb") as stream:
                    digest.update(hashlib.file_digest(stream, "sha256").digest())
    return Mount(path, digest.hexdigest()[:20], tuple(files))
