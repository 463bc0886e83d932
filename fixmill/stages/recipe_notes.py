"""What `init` writes of a repository's recipe: what was detected, and how to change it."""

from collections import Counter
from collections.abc import Iterator

from corpus.rules import main_language
from env_recipes.advice import suggested_services
from env_recipes.own.settings import RecipeSettings
from fixmill.config_file import commented_table
from mining.tree import Tree


def recipe_notes(head: Tree) -> Iterator[str]:
    languages = Counter(main_language([path]) for path in head)
    found = ", ".join(
        f"{name} ({count} files)" for name, count in languages.most_common(4) if name != "other"
    )
    yield f"## Detected: {found or 'no language that fixmill knows'}."
    yield "## Python, JavaScript, Go, Rust and Maven projects are built from each commit's own manifests,"
    yield "## as of its date, and `fixmill show ID` says how. Any other needs `test` and `test_files` below."
    services = suggested_services(head)
    for name, path in services.items():
        yield f"## {path!r} starts {name}. If the tests need it, turn on [[recipes]] and `services` below."
    yield "## To add to that, or to replace it, turn on this table and the keys that you need."
    yield "# [[recipes]]"
    yield from commented_table(RecipeSettings(services=tuple(services)))
