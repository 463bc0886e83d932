"""A CI job, whichever system's file it was read from."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

UNKNOWN = "__unknown_to_fixmill__"
"""Stands in text for what only a real run would know, such as a secret."""
MOST_VARIANTS = 64
_ONLY_HAS_TO_MATCH = re.compile(
    r"(?i).*(pass(word|wd)?|secret_?key|(db|database|postgres|mysql)_(user(name)?|name|db|database))"
)


def secret(name: str) -> str:
    """A test database's password needs no particular value."""
    return "placeholder" if _ONLY_HAS_TO_MATCH.fullmatch(name) else UNKNOWN


@dataclass(frozen=True)
class Container:
    """A server that the job starts."""

    image: str
    origin: str
    variables: Mapping[str, str] = field(default_factory=dict)
    ports: Mapping[int, int] = field(default_factory=dict)
    """Where the tests reach each of its ports, if not at the same number."""
    hosts: Sequence[str] = ()
    command: str = ""


@dataclass(frozen=True)
class Script:
    text: str
    origin: str
    """The file that holds it, with the job or target."""
    folder: str = ""
    variables: Mapping[str, str] = field(default_factory=dict)
    title: str = ""
    programs: str = ""
    """A folder of programs that comes first on its PATH."""


@dataclass(frozen=True)
class Job:
    """One variant of a matrix."""

    origin: str
    scripts: Sequence[Script] = ()
    containers: Sequence[Container] = ()
    variables: Mapping[str, str] = field(default_factory=dict)
    versions: Mapping[str, str] = field(default_factory=dict)
    """By tool."""
    checks_changes: bool = True
    """It runs for pushes or pull requests, and not only for releases or at night."""


def image_name(image: str) -> tuple[str, str]:
    """Without its registry and owner; and the version that its tag starts with, if any."""
    name, _, tag = image.partition("@")[0].rpartition("/")[2].partition(":")
    version = re.match(r"(?:pg|v)?(\d+(\.\d+)*)", tag)
    return name.lower(), version[1] if version else ""


def published(ports: Sequence[str]) -> dict[int, int]:
    """From Docker's `[ADDRESS:]OUTER:INNER[/PROTOCOL]`."""
    pairs = (re.search(r"(?<![\d.])(\d{1,5}):(\d{1,5})(/\w+)?$", port) for port in ports)
    return {int(pair[2]): int(pair[1]) for pair in pairs if pair}
