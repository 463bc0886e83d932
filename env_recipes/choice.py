"""Choose what builds a fix: the user's recipes for the tests that they cover, detected ones for the rest."""

import posixpath
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial

from env_recipes.ci.recipes import ReadRecipe, recipes_from_ci
from env_recipes.combined import CombinedRecipe, Part
from env_recipes.commands import Command
from env_recipes.companions import recipe_of_manifest, usual_companions
from env_recipes.custom.recipe import CustomRecipe
from env_recipes.custom.services import service_for
from env_recipes.custom.settings import RecipeSettings
from env_recipes.patterns import matches
from env_recipes.recipe import BuildRequest, Fit, Recipe
from env_recipes.registry import recipes

_NO_RECIPE = RecipeSettings()


def ways_to_build(
    subject: BuildRequest, own: Sequence[RecipeSettings], *, read_ci: bool = True
) -> list[Part]:
    """Best first: with what the commit's CI says, and then without."""
    plain = _without_ci(subject, own)
    whole = _recipe_for_all(subject, own)
    if not (read_ci and plain and whole and whole.read_ci) or whole.has_runner:
        return plain
    read = recipes_from_ci(
        subject.base.files, {path: subject.fix.files.get(path, b"") for path in subject.tests}
    )
    first, last = (
        [way for each in read if each.is_last_resort == is_last for way in _with_ci(subject, each, whole)]
        for is_last in (False, True)
    )
    fallbacks = [*first[1:], *plain, *last] if first else last
    return [*(first[:1] or plain), *(replace(way, is_fallback=True) for way in fallbacks)]


def _recipe_for_all(subject: BuildRequest, own: Sequence[RecipeSettings]) -> RecipeSettings | None:
    """None where the tests lie under several of the user's recipes."""
    owners = [
        next((each for each in own if matches(each.paths or ["*"], path)), _NO_RECIPE)
        for path in subject.tests
    ]
    return owners[0] if owners and all(owner is owners[0] for owner in owners) else None


def _with_ci(subject: BuildRequest, read: ReadRecipe, own: RecipeSettings) -> Iterator[Part]:
    settings = _on_top(read.settings, own)
    for detected in _detected(_informed(subject, settings), settings.companions)[:1]:
        recipe = detected.recipe if settings.only_informs else CustomRecipe(settings, detected.recipe)
        yield replace(detected, recipe=recipe, origins=read.origins)


def _on_top(read: RecipeSettings, own: RecipeSettings) -> RecipeSettings:
    """The user's service takes the place of CI's of the same kind."""
    taken = {service_for(service).name.partition("-")[0] for service in own.services}
    others = [each for each in read.services if service_for(each).name.partition("-")[0] not in taken]
    merged = {"services": (*others, *own.services)}
    for name in read.model_fields_set - merged.keys():
        under, over = getattr(read, name), getattr(own, name)
        merged[name] = under | over if isinstance(under, dict) else tuple(dict.fromkeys((*under, *over)))
    return own.model_copy(update=merged)


def _informed(subject: BuildRequest, settings: RecipeSettings) -> BuildRequest:
    return replace(
        subject,
        commands=list(map(Command.parse, settings.commands)),
        versions=dict(settings.versions.items()),
        variables=settings.test_variables | settings.variables,
    )


def _without_ci(subject: BuildRequest, own: Sequence[RecipeSettings]) -> list[Part]:
    """Of the user's recipes, the first that covers a test gets it."""
    parts, rest = [], list(subject.tests)
    for settings in own:
        covers = partial(matches, settings.paths or ["*"])
        if tests := list(filter(covers, rest)):
            rest = [path for path in rest if path not in tests]
            mine = replace(_informed(subject, settings), tests=tests, code=list(filter(covers, subject.code)))
            is_alone = len(tests) == len(subject.tests)
            detected = next(iter(_detected(mine, settings.companions if is_alone else None)), None)
            if detected or settings.has_runner:
                recipe = CustomRecipe(settings, detected.recipe if detected else None)
                parts.append(Part(recipe, detected.subject if detected else mine, settings.paths or ("*",)))
    if not parts:
        return _detected(subject, ())
    parts += _by_ecosystem(replace(subject, tests=rest))
    return [parts[0] if len(parts) == 1 else Part(CombinedRecipe(parts), subject, ("*",))]


def _detected(subject: BuildRequest, companions: Sequence[str] | None) -> list[Part]:
    """`companions` are manifests, beside those in the usual places; None for a part of a larger whole."""
    parts = _by_ecosystem(subject)
    if len(parts) < 2:
        best = max(recipes().values(), key=lambda recipe: recipe.fit(subject))
        parts = [Part(best, subject, ("*",))] if best.fit(subject) else []
    every = [*parts, *(_companions(subject, parts, companions) if parts and companions is not None else ())]
    if len(every) < 2:
        return parts
    # One project's fixtures can look like another ecosystem's tests, so each is also tried alone.
    return [Part(CombinedRecipe(every), subject, ("*",)), *(parts if len(parts) > 1 else ())]


def _companions(subject: BuildRequest, tested: Sequence[Part], named: Sequence[str]) -> Iterator[Part]:
    taken = [part.recipe for part in tested]
    usual = usual_companions(subject.base.files, of_front_end=recipes()["javascript"] in taken)
    for manifest in (*named, *usual):
        recipe = recipes().get(recipe_of_manifest(manifest))
        if recipe and recipe not in taken and manifest in subject.base.files:
            taken.append(recipe)
            yield Part(recipe, replace(subject, tests=[], code=[manifest]), ())


def _by_ecosystem(subject: BuildRequest) -> list[Part]:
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
