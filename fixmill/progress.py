"""How long work tells its caller how far it has come."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import NamedTuple

from env_recipes.activity import Activity

Advance = Callable[[str], None]
"""Called with one line for each step that is done."""


class RunningTotal(NamedTuple):
    """How one agent has done in a run so far."""

    agent: str
    passed: int
    failed: int
    errors: int
    tokens: int
    cost_usd: float | None


class Progress:
    """Says nothing; the command line has one that does."""

    def note(self, text: str) -> None:
        """Something that the user should know."""

    def totals(self, rows: Sequence[RunningTotal]) -> None:
        """Called from any thread, whenever they change."""

    @contextmanager
    def stage(self, title: str, steps: int) -> Iterator[Advance]:
        yield lambda line: None

    @contextmanager
    def watching(self, activity: Activity) -> Iterator[None]:
        """Around work that may be long. Called from any thread."""
        yield
