"""What the current thread is doing for a task, and its log so far. Outside `doing`, nothing is kept."""

import re
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from datetime import timedelta
from pathlib import Path
from typing import NamedTuple

from env_recipes.causes import without_colour

_LONGEST_LINE_BYTES = 100_000
_MOST_LOG_BYTES = 20_000_000
_CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f]")


class Step(NamedTuple):
    name: str
    started: float
    repairs: tuple[str, ...] = ()

    def __str__(self) -> str:
        return self.name + (f" (repairs: {', '.join(self.repairs)})" if self.repairs else "")


def clock(seconds: float) -> str:
    return str(timedelta(seconds=int(seconds))).removeprefix("0:")


class Activity:
    """Written by the task's thread and its job's, and read by any."""

    def __init__(self, name: str, log: Path | None = None) -> None:
        self.name, self.log, self.started = name, log, time.monotonic()
        self.step, self.last_line = Step("", self.started), ""
        self.repairs: tuple[str, ...] = ()
        self.redact: Callable[[str], str] = str
        self._unfinished = b""
        self._is_skipping = False
        self._written = 0

    def begin(self, name: str) -> None:
        now = time.monotonic()
        self.step, self.last_line = Step(name, now, self.repairs), ""
        self._append(f"\n== {clock(now - self.started)} {self.step}\n")

    def write(self, chunk: bytes) -> None:
        """Keeps only whole lines: a secret that two chunks share would otherwise slip through."""
        data = (self._unfinished + chunk).replace(b"\r\n", b"\n").replace(b"\r", b"\n")
        if self._is_skipping:
            _, line_end, data = data.partition(b"\n")
            self._is_skipping = not line_end
        lines, _, self._unfinished = data.rpartition(b"\n")
        if len(self._unfinished) > _LONGEST_LINE_BYTES:
            lines, self._unfinished, self._is_skipping = lines + b"\n[a very long line]", b"", True
        text = self.redact(_CONTROL.sub("", without_colour(lines.decode(errors="replace"))))
        if text.strip():
            self.last_line = text.strip().rpartition("\n")[2].strip()
            self._append(f"{text}\n")

    def _append(self, text: str) -> None:
        if self.log is None:
            return
        if self._written > _MOST_LOG_BYTES:
            text, self._written = f"[the first {self._written:,} characters were dropped]\n{text}", 0
        # A log that cannot be written must not cost a proof.
        with suppress(OSError), self.log.open("a" if self._written else "w", encoding="utf-8") as stream:
            self._written += stream.write(text)


_current = ContextVar[Activity | None]("activity", default=None)


@contextmanager
def doing(activity: Activity) -> Iterator[None]:
    token = _current.set(activity)
    try:
        yield
    finally:
        _current.reset(token)


def current() -> Activity | None:
    return _current.get()


def begin(step: str) -> None:
    if activity := current():
        activity.begin(step)


def trying(repairs: Sequence[str]) -> None:
    """The steps from here on are those of an environment with these repairs."""
    if activity := current():
        activity.repairs = tuple(repairs)


def redact_with(redact: Callable[[str], str]) -> None:
    if activity := current():
        activity.redact = redact
