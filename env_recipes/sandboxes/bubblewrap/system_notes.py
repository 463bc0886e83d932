"""Remember what a search of the host's borrowed folders found, until anything that it saw changes."""

import json
import os
import threading
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Protocol, runtime_checkable

from env_recipes.keys import digest

Listing = Mapping[str, list[str]]
SEEN = "seen"
"""The part of a listing that names every folder that was read, and every file that was opened."""
# File systems round their times, so a change this close to a search may not show in them.
_SETTLED_NANOSECONDS = 2_000_000_000


class SystemNotes:
    def __init__(self, folder: Path, borrowed: Sequence[str], hidden: Sequence[str]) -> None:
        self._folder, self._hidden = folder, hidden
        self._borrowed = tuple(f"{name}/" for name in borrowed)

    def recall(self, question: object, search: Callable[[], Listing]) -> Listing:
        note = self._folder / f"{digest(question, self._hidden)}.json"
        with suppress(OSError, ValueError, KeyError):
            known = json.loads(note.read_bytes())
            if known["stamp"] == digest(_times(known["listing"][SEEN])):
                return dict(known["listing"])
        began = time.time_ns()
        listing = dict(search())
        listing[SEEN] = [path for path in listing[SEEN] if f"{path}/".startswith(self._borrowed)]
        times = _times(listing[SEEN])
        if max(times, default=0) < began - _SETTLED_NANOSECONDS:
            self._folder.mkdir(exist_ok=True)
            unfinished = note.with_suffix(f".{os.getpid()}-{threading.get_ident()}")
            unfinished.write_text(json.dumps({"stamp": digest(times), "listing": listing}))
            os.replace(unfinished, note)
        return listing


@runtime_checkable
class Borrower(Protocol):
    """A sandbox that shows the host's own system, which is large and can change."""

    system_notes: SystemNotes


def _times(paths: Iterable[str]) -> list[int]:
    """When each last changed. Adding a file changes its folder, and no program can set this time back."""
    times = []
    for path in paths:
        try:
            times.append(os.lstat(path).st_ctime_ns)
        except OSError:
            times.append(0)
    return times
