"""Choose the tests that a change can bear on, from a record of which tests reach which code."""

from collections import defaultdict
from collections.abc import Collection
from functools import lru_cache
from typing import NamedTuple

from corpus.grading.testbed import Testbed
from corpus.proof import ReachMap
from env_recipes.languages import language_of
from env_recipes.patterns import matches
from env_recipes.reach import EVERY_TEST, WHOLE, Change, Place, Reach, Tracing
from mining.files import SYMLINK, Changes, File, printable
from mining.split import Role


class _Effect(NamedTuple):
    places: set[Place]
    followed: set[str]
    """The test files of which the map can tell whether they reach those."""


def reach_map(reach: Reach, testbed: Testbed) -> ReachMap | None:
    """None if the real fix may bear on any test, as every submission then may."""
    paths = (*testbed.base, *testbed.split.gold)
    units = {_unit(path) for path in paths if _is_traceable(path, testbed) or _is_doc(path, testbed)}
    test_files = sorted(file for file in reach if file != EVERY_TEST and printable(file) == file)
    reached_by: dict[str, int] = defaultdict(int)
    for number, file in enumerate(test_files):
        for unit in units.intersection(place.unit for place in reach[file]):
            reached_by[unit] |= 1 << number
    shared = defaultdict(list)
    for place in sorted(place for place in reach.get(EVERY_TEST, ()) if place.unit in units):
        shared[place.unit].append(place.function)
    found = ReachMap(
        test_files=tuple(test_files),
        reached_by={unit: f"{bits:x}" for unit, bits in sorted(reached_by.items())},
        shared={unit: tuple(functions) for unit, functions in shared.items()},
    )
    return found if _effect(found, testbed, {}).followed else None


def out_of_reach(found: ReachMap, testbed: Testbed, code: Changes) -> set[str]:
    """The test files that reach no file which either this code or the real fix changes."""
    effect, bits = _effect(found, testbed, code), 0
    for path in _without_docs(testbed, code):
        # A default or an import can keep a module from loading, which only a test that runs it would show.
        tracing = language_of(path).tracing
        if tracing and not tracing.is_static and path not in found.reached_by:
            return set()
    for unit in {place.unit for place in effect.places}:
        bits |= int(found.reached_by.get(unit, "0"), 16)
    return effect.followed - {file for number, file in enumerate(found.test_files) if bits >> number & 1}


def untouched_by_the_fix(found: ReachMap, reach: Reach, testbed: Testbed) -> set[str]:
    """The test files that ran no function which the real fix changes, and so do the same without it."""
    effect = _effect(found, testbed, {})
    touched = effect.places | {Place(place.unit) for place in effect.places}
    return {file for file in effect.followed if touched.isdisjoint(reach[file])}


def places_of_the_fix(testbed: Testbed) -> set[Place] | None:
    """None if it may bear on any test, so that there is no use in tracing."""
    return _changed_places(testbed, _without_docs(testbed, testbed.split.gold))


def _effect(found: ReachMap, testbed: Testbed, code: Changes) -> _Effect:
    """The map is of the real fix, so a submission that leaves out one of its changes differs there too."""
    gold, own = _without_docs(testbed, testbed.split.gold), _without_docs(testbed, code)
    docs, sides = code.keys() - own.keys(), [_changed_places(testbed, gold), _changed_places(testbed, own)]
    places = {place for side in sides for place in side or ()}
    languages = list({each.name: each for each in map(language_of, {*gold, *own})}.values())
    tracing = languages[0].tracing if len(languages) == 1 else None
    if None in sides or tracing is None or _builds_on(testbed, docs):
        return _Effect(places, set())
    if tracing.is_static:
        is_known = not docs
    else:
        is_read = any(
            path in found.reached_by or path in found.shared or path not in testbed.base for path in docs
        )
        # Importing a traced file is itself noted, so one that is absent here was not traced.
        is_known = not is_read and all(
            place.unit in found.shared and {place.function, WHOLE}.isdisjoint(found.shared[place.unit])
            for place in places
        )
    return _Effect(places, {file for file in found.test_files if is_known and language_of(file) in languages})


def _changed_places(testbed: Testbed, code: Changes) -> set[Place] | None:
    """None if the change may bear on any test: it is to a template, to data or to what runs on import."""
    if testbed.built.steps.before_tests or _builds_on(testbed, code):
        return None
    places: set[Place] = set()
    for path, new in code.items():
        old, tracing = testbed.base.file(path), language_of(path).tracing
        if not (tracing and _is_traceable(path, testbed)) or _is_link(old) or _is_link(new):
            return None
        is_traced = path in testbed.split.gold and testbed.split.gold[path] == new
        change = Change(path, old.data if old else None, new.data if new else None, is_traced)
        if (functions := _changed_functions(tracing, change)) is None:
            return None
        # A change to comments alone still matters to a test that reads the file.
        places |= {Place(_unit(path), function) for function in functions or [WHOLE]}
    return places


@lru_cache(maxsize=128)  # Each proof and each grading asks about the real fix several times.
def _changed_functions(tracing: Tracing, change: Change) -> Collection[str] | None:
    return tracing.changed_functions(change)


def _without_docs(testbed: Testbed, changes: Changes) -> Changes:
    """A deleted one stays: a test can miss a file that it never opens."""
    gold = testbed.split.gold
    return {
        path: file
        for path, file in changes.items()
        if not (_is_doc(path, testbed) and (file or changes is gold))
    }


def _builds_on(testbed: Testbed, paths: Collection[str]) -> bool:
    """What a build or a preparation step makes of them is not traced."""
    steps = testbed.built.steps
    prepares = any(matches(step.inputs, path) for step in steps.preparations for path in paths)
    return prepares or bool(steps.build_submission(paths))


def _unit(path: str) -> str:
    tracing = language_of(path).tracing
    return tracing.unit_of(path) if tracing else path


def _is_traceable(path: str, testbed: Testbed) -> bool:
    is_code = language_of(path).tracing and testbed.rules.role(path) in (Role.CODE, Role.GENERATED)
    return bool(is_code) and printable(path) == path


def _is_doc(path: str, testbed: Testbed) -> bool:
    return testbed.rules.role(path) is Role.DOCS and printable(path) == path


def _is_link(file: File | None) -> bool:
    return file is not None and file.mode == SYMLINK
