"""Turn the fixes in a repository's git history into a benchmark for coding agents. See docs/python.md."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from fixmill.api import BadInput, FixmillError, Unfinished, attempts, build, compare, report, run, tasks
    from fixmill.api_records import Attempt, Comparison, Run, Standing, Task

__all__ = [
    "Attempt",
    "BadInput",
    "Comparison",
    "FixmillError",
    "Run",
    "Standing",
    "Task",
    "Unfinished",
    "attempts",
    "build",
    "compare",
    "report",
    "run",
    "tasks",
]


def __getattr__(name: str) -> object:
    """Loaded on first use, since every command imports this package and none needs them."""
    if name not in __all__:
        raise AttributeError(f"module 'fixmill' has no attribute {name!r}")
    from importlib import import_module

    return getattr(import_module("fixmill.api"), name)


def __dir__() -> list[str]:
    return __all__
