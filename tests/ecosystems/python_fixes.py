"""Fixes to Python projects, for tests that run nothing."""

import textwrap
from datetime import UTC, datetime
from types import SimpleNamespace

from env_recipes.commands import Command
from env_recipes.recipe import BuildRequest


def fix_of(files, tests=("tests/test_a.py",), commands=(), **more):
    """Both sides have these files."""
    given = dict.fromkeys(tests, "") | files
    side = SimpleNamespace(files={path: textwrap.dedent(text).encode() for path, text in given.items()})
    date = datetime(2024, 2, 1, tzinfo=UTC)
    return BuildRequest(side, side, date, [], tests, list(map(Command.parse, commands)), **more)
