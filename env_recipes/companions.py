"""Find the front end that belongs with a back end's tests, or the back end with a front end's."""

import json
from collections.abc import Iterator, Mapping

from env_recipes.ci.documents import file_text, mapping
from env_recipes.ci.rules import all_rules
from env_recipes.ecosystems.files import join

_FRONT_ENDS = ("", "frontend", "front-end", "web", "ui", "client", "webapp", "webui", "assets")
_BACK_ENDS = ("", "backend", "back-end", "server", "api")
# Fewer files than this are a project's scripts, and no program.
_FEWEST_SOURCES = 10


def recipe_of_manifest(path: str) -> str:
    known = {name: recipe for rules in all_rules() for name, recipe in rules.manifests.items()}
    return known.get(path.rpartition("/")[2], "")


def usual_companions(files: Mapping[str, bytes], *, of_front_end: bool) -> Iterator[str]:
    """Their manifests. What the fix changes has no say, or the tools that are there would hint at it."""
    if not of_front_end:
        manifests = (join(folder, "package.json") for folder in _FRONT_ENDS)
        yield from (path for path in manifests if _has_build_script(files, path))
        return
    for rules in (each for each in all_rules() if each.tool != "node"):
        for folder in _BACK_ENDS:
            found = [path for name in rules.manifests if (path := join(folder, name)) in files]
            if (
                found
                and sum(path.startswith(folder) and path.endswith(rules.endings) for path in files)
                >= _FEWEST_SOURCES
            ):
                yield found[0]


def _has_build_script(files: Mapping[str, bytes], path: str) -> bool:
    try:
        return "build" in mapping(json.loads(file_text(files, path)), "scripts")
    except (ValueError, RecursionError):
        return False
