"""The ecosystems' conventions and the user's overrides, as rules that can be asked about a path."""

import posixpath
from collections import Counter
from collections.abc import Iterable
from functools import cache, lru_cache

from pydantic import BaseModel, ConfigDict, Field

from env_recipes.conventions import conventions, roles
from env_recipes.keys import digest
from env_recipes.patterns import Patterns, matches
from mining.split import SplitRules

# Raise it when the same patterns and the same project would have other files put back.
_RULES_VERSION = 1


class SplitSettings(BaseModel):
    """The `[split]` table of fixmill.toml: gitignore-style patterns that come before the conventions."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    code: Patterns = Field(default=(), description="Files that are code, whatever they look like.")
    test: Patterns = Field(default=(), description="Tests, fixtures and test helpers.")
    docs: Patterns = Field(default=(), description="Files that no test may depend on.")
    generated: Patterns = Field(default=(), description="Files that do not count in a fix's size.")


@cache
def split_rules(settings: SplitSettings) -> SplitRules:
    return SplitRules(roles({}), conventions().mixed, list(settings.model_dump().items()))


@cache
def rules_key() -> str:
    """Changes with the conventions that decide which of a submission's files are put back."""
    known = conventions()
    patterns = [*(each for _, each in roles({})), known.manifests, known.by_products, known.mixed]
    return digest(_RULES_VERSION, [sorted(each) for each in patterns])


def is_by_product(path: str) -> bool:
    return matches(conventions().by_products, path)


@lru_cache(maxsize=20_000)  # A plan asks it of the same paths in every commit.
def is_manifest(path: str) -> bool:
    return matches(conventions().manifests, path)


def is_source(path: str) -> bool:
    return posixpath.splitext(path)[1] in conventions().languages


def main_language(paths: Iterable[str]) -> str:
    found = Counter(conventions().languages.get(posixpath.splitext(path)[1]) for path in paths)
    return next((language for language, _ in found.most_common() if language), "other")
