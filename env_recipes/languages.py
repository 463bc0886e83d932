"""What fixmill knows about a language, apart from building it. An ecosystem's `languages.py` gives it."""

import posixpath
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cache
from typing import NamedTuple

from env_recipes.cheats import Cheats
from env_recipes.conventions import conventions
from env_recipes.ecosystems import from_each
from env_recipes.reach import Tracing
from env_recipes.source_readers import SourceReader


class FailingTest(NamedTuple):
    """A test that can be added to any file of tests, as the tripwire of a command of the user's own."""

    source: str
    """NAME stands for a random word."""
    before: str = ""
    """It goes before the last line that matches this pattern of grep, or else at the end."""


@dataclass(frozen=True)
class Language:
    name: str
    """As `Conventions.languages` names it."""
    reader: SourceReader = field(default_factory=SourceReader)
    """Finds the names and strings in its files, for the screens and for making wrong fixes."""
    cheats: Cheats | None = None
    """For `fixmill controls`."""
    programs: Mapping[str, str] = field(default_factory=dict)
    """The conda-forge package of each program that a hand-written task may name under `tools`."""
    network_variables: tuple[str, ...] = ()
    """Regular expressions for the host's variables that downloads get, such as a private index's address."""
    variable_aliases: Mapping[str, str] = field(default_factory=dict)
    """Host variables that downloads also get under another name."""
    download_commands: tuple[str, ...] = ()
    """Regular expressions for commands that need the network. An agent that runs one is flagged."""
    test_detection: tuple[str, ...] = ()
    """Regular expressions for code that asks whether it is being tested. Such code is flagged."""
    source_reading: tuple[str, ...] = ()
    """Regular expressions for a test that reads the source's text in place of running it."""
    test_writing_advice: str = ""
    """Added to the prompt of an agent that is asked to write tests."""
    megabytes: tuple[int, int, int] = (250, 300, 2)
    """Rough sizes for `--plan`: of the toolchain, of one environment and of one task's build."""
    failing_test: FailingTest | None = None
    tracing: Tracing | None = None
    """With it, and a runner that fills `Report.reach`, only the tests that reach a change are run."""
    only_under_test: str = ""
    """Added to a file's end, it makes that work only under the tests. `test_detection` must find it."""


@cache
def languages() -> list[Language]:
    return [language for each in from_each("languages", "LANGUAGES") for language in each]


def language_named(name: str) -> Language:
    """One that no ecosystem describes gets the defaults."""
    return next((each for each in languages() if each.name == name), None) or Language(name)


def language_of(path: str) -> Language:
    return language_named(conventions().languages.get(posixpath.splitext(path)[1], "other"))
