"""Files as git sees them: a mode and bytes."""

import hashlib
import io
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import IO, NamedTuple, TypeAlias

REGULAR = 0o100644
EXECUTABLE = 0o100755
SYMLINK = 0o120000
SUBMODULE = 0o160000

_CONTROL = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f]")
_LFS_POINTER = b"version https://git-lfs.github.com/spec/"
# Earlier than any edit, so that build tools see edits as newer; late enough for zip archives.
_ARCHIVE_TIME = 946_684_800


class Entry(NamedTuple):
    """What a tree says of a file, without its bytes."""

    mode: int
    blob: str


@dataclass(frozen=True)
class File:
    """For a symlink, `data` is the target."""

    data: bytes
    mode: int = REGULAR

    @cached_property
    def entry(self) -> Entry:
        digest = hashlib.sha1(b"blob %d\0" % len(self.data), usedforsecurity=False)
        digest.update(self.data)
        return Entry(self.mode, digest.hexdigest())

    @property
    def is_lfs_pointer(self) -> bool:
        return self.data.startswith(_LFS_POINTER)


Changes: TypeAlias = Mapping[str, File | None]
"""Whole files by path; None deletes."""


def git_mode(stored: int) -> int:
    """Old histories hold modes such as 100664, which git reads as 100644."""
    if stored in (SYMLINK, SUBMODULE):
        return int(stored)
    return EXECUTABLE if stored & 0o100 else REGULAR


def is_safe_path(path: str) -> bool:
    """Whether the path stays inside a work tree and outside its git directory."""
    return all(part not in ("", ".", "..") and part.lower() != ".git" for part in path.split("/"))


def parents(path: str) -> list[str]:
    """The folders that hold `path`, outermost first."""
    return [path[:index] for index, character in enumerate(path) if character == "/"]


def printable(path: str) -> str:
    """The path with bytes that are not UTF-8 escaped, so that it can be shown and stored as text."""
    try:
        return path.encode(errors="surrogateescape").decode(errors="backslashreplace")
    except UnicodeError:
        return path.encode(errors="backslashreplace").decode()


def without_controls(text: str) -> str:
    """A terminal would obey them. Tabs and line ends stay."""
    return _CONTROL.sub("\ufffd", text)


def write_tar(files: Iterable[tuple[str, File]], destination: IO[bytes]) -> None:
    import tarfile

    with tarfile.open(fileobj=destination, mode="w", format=tarfile.GNU_FORMAT) as archive:
        for path, file in files:
            member = tarfile.TarInfo(path)
            member.mtime = _ARCHIVE_TIME
            member.mode = 0o644 if file.mode == REGULAR else 0o755
            if file.mode == SYMLINK:
                member.type, member.linkname = tarfile.SYMTYPE, file.data.decode(errors="surrogateescape")
            elif file.mode == SUBMODULE:
                member.type = tarfile.DIRTYPE
            else:
                member.size = len(file.data)
            archive.addfile(member, io.BytesIO(file.data))
