"""What `init` writes of a repository's recipe: what was detected, and how to change it."""

import posixpath
from collections import Counter
from collections.abc import Iterator

from corpus.rules import is_source, main_language
from env_recipes.advice import suggested_services
from env_recipes.ci.recipes import ReadRecipe, recipes_from_ci
from env_recipes.conventions import conventions
from env_recipes.custom.settings import RecipeSettings
from env_recipes.patterns import matches
from env_recipes.recipe import choices_by_origin
from fixmill.config_file import commented_table
from mining.tree import Tree

_MOST_TEST_FOLDERS = 200


def recipe_notes(head: Tree) -> Iterator[str]:
    languages = Counter(main_language([path]) for path in head)
    found = ", ".join(
        f"{name} ({count} files)" for name, count in languages.most_common(4) if name != "other"
    )
    yield f"## Detected: {found or 'no language that fixmill knows'}."
    yield "## Python, JavaScript, Go, Rust, Maven and Gradle projects are built from each commit's own files,"
    yield "## as of its date, and `fixmill show ID` says how. Any other needs `test` and `test_files` below."
    if read := _read_from_ci(head):
        yield "## Each commit's CI is read for how to run its tests. The latest gives this:"
        for origin, choices in choices_by_origin(read.origins).items():
            yield from (f"##   {origin}", *(f"##     {choice}" for choice in choices))
        yield "## To edit that, and use it for all commits, turn on this table and the lines under it."
        settings = read.settings.model_copy(update={"read_ci": False})
    else:
        services = suggested_services(head)
        for name, path in services.items():
            yield f"## {path!r} starts {name}. If tests need it, turn on [[recipes]] and `services` below."
        yield "## To add to that, or to replace it, turn on this table and the keys that you need."
        settings = RecipeSettings(services=tuple(services))
    yield "# [[recipes]]"
    yield from commented_table(settings)


def _read_from_ci(head: Tree) -> ReadRecipe | None:
    """For one test file of each folder."""
    tests = (path for path in head if is_source(path) and matches(conventions().tests, path))
    sample = list({posixpath.dirname(path): path for path in tests}.values())[:_MOST_TEST_FOLDERS]
    found = recipes_from_ci(head, {path: head[path] for path in sample})
    return next((each for each in found if not each.is_last_resort), None)
