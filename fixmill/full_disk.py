"""Recognise a full disk, however the failure was wrapped, and say what to do about it."""

import errno
import os
import shutil
import sqlite3
import tempfile
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import pygit2

from fixmill.errors import BAD_INPUT, CheckFailed, WorkLeftOver
from fixmill.folders import cache_folder

_CODES = (errno.ENOSPC, errno.EDQUOT)
# What git, libgit2 and Docker pass on as text.
_WORDS = (*(os.strerror(code).lower() for code in _CODES), "database or disk is full")
_NEXT_TO_NOTHING = 100_000
_REMEDY = (
    "Nothing that was finished is lost. Free some space, and run the same command again. `fixmill prune` "
    "shrinks the cache; FIXMILL_CACHE and TMPDIR move the cache and temporary files to another disk."
)


def full_disk_message(error: BaseException, bench: Path) -> str | None:
    causes, full = list(_causes(error)), _full_places(bench)
    # With no room for its journal, SQLite says only "disk I/O error" or "unable to open database file".
    is_vague = any(isinstance(cause, sqlite3.OperationalError | pygit2.GitError) for cause in causes)
    cause = next(filter(_says_so, causes), error if is_vague and full else None)
    if cause is None:
        return None
    where = f"The disk that holds {' and '.join(full)} is full" if full else "A disk is full"
    return f"{where}: {str(cause).strip().removesuffix('.')}.\n{_REMEDY}"


def _causes(error: BaseException) -> Iterator[BaseException]:
    seen, pending = set(), [error]
    while pending:
        if id(cause := pending.pop()) not in seen:
            seen.add(id(cause))
            yield cause
            pending += filter(None, [cause.__cause__ or cause.__context__])
            pending += cause.exceptions if isinstance(cause, BaseExceptionGroup) else ()


def _says_so(error: BaseException) -> bool:
    if isinstance(error, OSError) and error.errno:
        return error.errno in _CODES
    # These quote users' own text and their tests' logs, which can say anything.
    quotes = isinstance(error, (CheckFailed, WorkLeftOver, *BAD_INPUT))
    return not quotes and any(words in str(error).lower() for words in _WORDS)


def _full_places(bench: Path) -> list[str]:
    places = {"the bench": bench.resolve, "the cache": cache_folder, "temporary files": tempfile.gettempdir}
    full = []
    for name, find in places.items():
        with suppress(OSError):
            if shutil.disk_usage(folder := str(find())).free < _NEXT_TO_NOTHING:
                full.append(f"{name}, {folder},")
    return full
