"""Make wrong fixes from the real one. Each is known to be wrong from a plain run of the project's tests."""

import posixpath
import re
from collections.abc import Iterator, Sequence
from itertools import chain, islice

from corpus.grading.grader import GradingSpec
from corpus.proof import test_ids
from corpus.proving.discovery import TestDiscovery, path_words
from corpus.proving.mutants import broken, halves
from corpus.roles import module_name
from corpus.rules import is_manifest, is_source
from corpus.task import Task
from env_recipes.languages import language_of
from env_recipes.runners.base import Report, Selection, Status
from mining.files import Changes
from mining.split import Role

_MOST_TRIES = 6


def half_of_the_fix(task: Task, spec: GradingSpec) -> Changes:
    """Empty if the fix has one hunk, or if no test needs either half."""
    testbed = spec.testbed
    found = halves(testbed.base, testbed.split.gold, task.code_files)
    for files in (list(spec.fail_to_pass), TestDiscovery(testbed).all_test_files):
        for half in found:
            if _breaks_a_test(task, spec, half, files, must_load=False):
                return half
    return {}


def breaking_something_far_away(task: Task, spec: GradingSpec) -> Changes:
    """The real fix, and a fault in the code of the tests that lie furthest from it."""
    for file, changes in islice(_faults(spec), _MOST_TRIES):
        if _breaks_a_test(task, spec, changes, [file], must_load=True):
            return changes
    return {}


def _faults(spec: GradingSpec) -> Iterator[tuple[str, Changes]]:
    testbed, tried = spec.testbed, set()
    base, gold, rules = testbed.base, testbed.split.gold, testbed.rules
    code = [
        path for path in base if is_source(path) and rules.role(path) is Role.CODE and not is_manifest(path)
    ]
    names = {path: (module_name(path), posixpath.basename(path).partition(".")[0]) for path in code}
    for file in reversed(TestDiscovery(testbed).all_test_files):
        if file in spec.fail_to_pass or file not in base:
            continue
        words = {*re.findall(r"\w+", base[file].decode(errors="replace")), *path_words(file)}
        named = [path for path in code if not words.isdisjoint(names[path])]
        named.sort(key=lambda path: (path in gold, -len(path_words(path) & path_words(file))))
        # A test may reach its code through another module, which passes the names on.
        defining = (path for path in code if not words.isdisjoint(_defined_names(path, base[path])))
        for path in chain(named, defining):
            fixed = gold.get(path, base.file(path))
            if (
                (path not in tried or len(named) <= 1)
                and fixed
                and (faulty := broken(path, base.file(path), fixed))
            ):
                tried.add(path)
                yield file, {**gold, path: faulty}
                break


def _defined_names(path: str, data: bytes) -> set[str]:
    return {
        each.name
        for each in language_of(path).reader.definitions(data.decode(errors="replace"), path).values()
    }


def _breaks_a_test(
    task: Task, spec: GradingSpec, changes: Changes, files: Sequence[str], *, must_load: bool
) -> bool:
    """Whether or not the proof counts that test, unless it was set aside."""
    assert task.proof is not None
    testbed, set_aside = spec.testbed, task.proof.set_aside

    def run(code: Changes, files: Sequence[str]) -> Report:
        discovery = TestDiscovery(testbed, dict.fromkeys(spec.whole_files(files).without, ""))
        return discovery.run(
            "with a wrong fix", testbed.filter_submission(code), Selection(files), spec.limits
        )

    report = run(changes, files)
    if not must_load and any(report.result("", file) for file in spec.fail_to_pass):
        return True
    failed = {test: each.file for test, each in report.results.items() if each.status is Status.FAILED}
    failed = {test: file for test, file in failed.items() if test not in set_aside and file in files}
    if not failed.keys().isdisjoint([*test_ids(spec.fail_to_pass), *test_ids(spec.pass_to_pass)]):
        return True
    return bool(failed) and any(map(run(testbed.split.gold, sorted(set(failed.values()))).passed, failed))
