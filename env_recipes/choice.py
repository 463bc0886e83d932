"""Choose what builds a fix: the user's recipes for the tests that they cover, detected ones for the rest."""

import posixpath
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from env_recipes.combined import CombinedRecipe, Part
from env_recipes.own.recipe import OwnRecipe
from env_recipes.own.settings import RecipeSettings
from env_recipes.patterns import matches
from env_recipes.recipe import Fit, Recipe, Subject
from env_recipes.registry import recipes


def ways_to_build(subject: Subject, own: Sequence[RecipeSettings]) -> list[Part]:
    """Best first. Of the user's recipes, the first that covers a test gets it."""
    parts, rest = [], list(subject.tests)
    for settings in own:
        covers = partial(matches, settings.paths or ["*"])
        if tests := list(filter(covers, rest)):
            rest = [path for path in rest if path not in tests]
            mine = replace(subject, tests=tests, code=list(filter(covers, subject.code)))
            detected = next(iter(_detected(mine)), None)
            if detected or settings.has_runner:
                recipe = OwnRecipe(settings, detected.recipe if detected else None)
                parts.append(Part(recipe, detected.subject if detected else mine, settings.paths or ("*",)))
    if not parts:
        return _detected(subject)
    parts += _by_ecosystem(replace(subject, tests=rest))
    return [parts[0] if len(parts) == 1 else Part(CombinedRecipe(parts), subject, ("*",))]


def _detected(subject: Subject) -> list[Part]:
    parts = _by_ecosystem(subject)
    if len(parts) > 1:
        # One project's fixtures can look like another ecosystem's tests, so each is also tried alone.
        return [Part(CombinedRecipe(parts), subject, ("*",)), *parts]
    best = max(recipes().values(), key=lambda recipe: recipe.fit(subject))
    return [Part(best, subject, ("*",))] if best.fit(subject) else []


def _by_ecosystem(subject: Subject) -> list[Part]:
    claimed: dict[Recipe, list[str]] = defaultdict(list)
    for path in subject.tests:
        alone = replace(subject, tests=[path], code=[])
        if recipe := next((each for each in recipes().values() if each.fit(alone) >= Fit.TESTS), None):
            claimed[recipe].append(path)
    parts = []
    for recipe, tests in sorted(claimed.items(), key=lambda pair: -pair[0].fit(replace(subject, tests=[]))):
        code = [
            path for path in subject.code if recipe.fit(replace(subject, tests=[], code=[path])) >= Fit.CODE
        ]
        endings = tuple(dict.fromkeys(f"*{posixpath.splitext(path)[1]}" for path in tests))
        parts.append(Part(recipe, replace(subject, tests=tests, code=code), endings))
    return parts
