"""How a runner tells which code its tests reach, and how a language tells which code a change touches."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from typing import NamedTuple, TypeAlias

EVERY_TEST = ""
"""Stands for a test file, where code ran on behalf of all: on import, or to fill a cache."""
ANYTHING = "*"
"""Stands for a unit, where a test ran code that could not be followed, such as another process."""
WHOLE = ""
"""Stands for a function, where all of a unit was used."""


class Place(NamedTuple):
    unit: str
    """A file or, where a language compiles whole folders, a folder."""
    function: str = WHOLE


Reach: TypeAlias = Mapping[str, Collection[Place]]
"""By test file. One that is absent may reach anything."""


class Change(NamedTuple):
    path: str
    old: bytes | None
    new: bytes | None
    is_traced: bool
    """The reach was recorded with this very change in place."""


@dataclass(frozen=True)
class Tracing:
    """What a language needs so that only the tests that reach a change are run."""

    changed_functions: Callable[[Change], Collection[str] | None]
    """None if the change may bear on a test that runs none of its unit."""
    unit_of: Callable[[str], str] = str
    is_static: bool = False
    """Its reach comes from the imports, and not from a run, which would also show the files that are read."""


def recorded_reach(records: Reach) -> Reach:
    """From one runner's records, by test file. That of EVERY_TEST comes last, and shows them to be whole."""
    followed = {file: frozenset(places) for file, places in records.items() if Place(ANYTHING) not in places}
    return followed if EVERY_TEST in followed else {}
