"""What every reader of console output provides."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Protocol

from env_recipes.runners.base import Result, Tripwire

_COLOUR = re.compile(r"\x1b\[[0-9;]*m")


@dataclass(frozen=True)
class FileRun:
    """One process, for one file of tests."""

    file: str
    """From the top of the repository."""
    path: str
    """From the folder in which the command runs."""
    tests: Sequence[str] | None
    """The ids that are wanted, of this file and others; None for all."""
    tripwire: str | None
    """A random word to name the tripwire by, if one is to be set."""


@dataclass(frozen=True)
class Call:
    arguments: Sequence[str]
    """They take the place of {file}."""
    appended: Mapping[str, str] = field(default_factory=dict)
    """Text to add to the end of each of these files first, by path."""


@dataclass(frozen=True)
class Reading:
    results: Mapping[str, Result] = field(default_factory=dict)
    """Without the tripwire's."""
    tripwire: Tripwire = Tripwire.NOT_REACHED
    ended_properly: bool = False
    load_error: Result | None = None


class Console(Protocol):
    def call(self, run: FileRun) -> Call: ...

    def read(self, run: FileRun, output: str, exit_code: int) -> Reading:
        """`output` is stdout and stderr together, as `plain_output` gives them."""


def plain_output(data: bytes) -> str:
    return _COLOUR.sub("", data.decode(errors="replace")).replace("\r\n", "\n")
