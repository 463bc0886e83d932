"""Read a folder that a job wrote to, trusting nothing in it."""

import errno
import os
import stat
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from env_recipes.errors import TooMuchOutput
from env_recipes.sandboxes.base import FoundFile

SYMLINK_MODE = 0o120000
# What each entry counts for beside its bytes, as in a tar: this bounds a flood of empty files too.
ENTRY_BYTES = 512


def file_mode(permissions: int) -> int:
    return 0o100755 if permissions & stat.S_IXUSR else 0o100644


def walk(root: Path, most_bytes: int) -> Iterator[FoundFile]:
    """The job's processes must have ended, or they could swap a checked path for a link."""
    if root.is_symlink() or not root.is_dir():
        return
    total, pending = 0, [""]
    try:
        while pending:
            prefix = pending.pop()
            _allow(root / prefix, stat.S_IRUSR | stat.S_IXUSR)
            for name in sorted(os.listdir(folder := root / prefix)):
                path = folder / name
                status = path.lstat()
                total += ENTRY_BYTES + (status.st_size if stat.S_ISREG(status.st_mode) else 0)
                if total > most_bytes:
                    raise TooMuchOutput(f"more than {most_bytes:,} bytes")
                if stat.S_ISDIR(status.st_mode):
                    pending.append(f"{prefix}{name}/")
                elif stat.S_ISLNK(status.st_mode):
                    yield FoundFile(prefix + name, SYMLINK_MODE, 0, partial(os.readlink, bytes(path)))
                elif stat.S_ISREG(status.st_mode):
                    yield FoundFile(
                        prefix + name, file_mode(status.st_mode), status.st_size, partial(_read, path)
                    )
    except OSError as error:
        if error.errno == errno.ENAMETOOLONG:
            raise TooMuchOutput("folders nested too deep to read") from error
        raise


def _allow(path: Path, permissions: int) -> None:
    mode = path.lstat().st_mode
    if mode & permissions != permissions:
        path.chmod(stat.S_IMODE(mode) | permissions)


def _read(path: Path) -> bytes:
    _allow(path, stat.S_IRUSR)
    return path.read_bytes()
