"""Gitignore-style patterns, as settings give them."""

from collections.abc import Iterable
from functools import cache
from typing import Annotated

from pathspec import GitIgnoreSpec
from pydantic import AfterValidator, BeforeValidator


@cache
def _spec(patterns: tuple[str, ...]) -> GitIgnoreSpec:
    return GitIgnoreSpec.from_lines(patterns)


def matches(patterns: Iterable[str], path: str) -> bool:
    return _spec(tuple(patterns)).match_file(path)


def _checked(patterns: tuple[str, ...]) -> tuple[str, ...]:
    # People write `./tests`, which as a pattern would match nothing.
    patterns = tuple(
        pattern.removeprefix(".") if pattern.startswith("./") else pattern for pattern in patterns
    )
    _spec(patterns)
    return patterns


Patterns = Annotated[
    tuple[str, ...],
    BeforeValidator(lambda given: (given,) if isinstance(given, str) else given, tuple[str, ...] | str),
    AfterValidator(_checked),
]
