"""What a proof, or the lack of one, shows to stand against a task."""

import posixpath
from collections import ChainMap
from typing import cast

from corpus.grading.fixtures import is_data_of_the_tests, serves_only_tests
from corpus.grading.testbed import Testbed
from corpus.proof import Failure
from corpus.proving.search import Found
from corpus.roles import UNSURE
from corpus.task import Task
from mining.files import SUBMODULE, printable
from mining.missing import MISSING_OBJECTS
from mining.reason import Reason
from mining.split import Role
from mining.tree import Tree


def blaming_missing_content(failure: Failure, base: Tree) -> Failure:
    """A checkout has neither submodules nor LFS content; where the tests fail, that is the likely cause."""
    if submodule := next((path for path, entry in base.entries.items() if entry.mode == SUBMODULE), None):
        code, missing = "submodules", f"no checkout has the submodule {printable(submodule)}"
    elif b"filter=lfs" in base.get(".gitattributes", b""):
        code, missing = "lfs", "no checkout has the files that are kept in Git LFS"
    else:
        return failure
    finding = failure.finding
    if finding.code in ("fails_with_fix", "tests_do_not_run"):
        return failure.but(finding=Reason(code, f"{finding.detail}, and {missing}"))
    if finding.code == "build_failed":  # An index that is down fails a build too.
        return failure.but(finding=Reason(finding.code, f"{finding.detail} ({missing})"))
    return failure


def noting_missing_files(failure: Failure, missing: tuple[str, ...]) -> Failure:
    if not missing or failure.finding.code == MISSING_OBJECTS:
        return failure.but(missing_files=missing)
    others = f" and {len(missing) - 1:,} more of its files" if len(missing) > 1 else ""
    detail = f"{failure.finding.detail} (the clone lacks {missing[0]}{others})"
    return failure.but(finding=Reason(failure.finding.code, detail), missing_files=missing)


def _fixtures_in_gold(task: Task, testbed: Testbed) -> list[Reason]:
    """No agent could write a fixture that it never sees, so all would fail."""
    split, rules = testbed.split, testbed.rules
    changed = {path: file.data for path, file in {**split.gold, **split.hidden}.items() if file}
    files = ChainMap(changed, cast("dict[str, bytes]", testbed.base))
    advice = (
        "but it counts as part of the fix; list it under `test` or `code` in [split], and run `fixmill build`"
    )
    return [
        Reason("fixture_in_gold", f"{printable(path)} seems to belong to the tests, {advice}")
        for path in split.gold
        if path in changed and rules.role(path) is Role.CODE and not rules.is_declared_code(path)
        if (task.roles.get(path) == UNSURE and len(task.code_files) > 1)
        or is_data_of_the_tests(path, files, rules)
        or serves_only_tests(path, files, rules)
    ][:3]


def holds_on(task: Task, found: Found) -> tuple[Reason, ...]:
    holds = []
    if task.source == "yaml":
        # Its author meant every test to count, so dropping one would grade another task than theirs.
        stems = tuple(posixpath.splitext(posixpath.basename(path))[0] for path in task.test_files)
        holds += [
            Reason("reference_fails", f"{test} cannot count: {printable(why)}")
            for test, why in found.flip.set_aside.items()
            if any(stem in test for stem in stems)
        ][:3]
    if not found.masked:
        holds.append(Reason("later_release", "its tests need another release, which may hold the fix"))
    if added := ", ".join(found.environment.added_dependencies):
        holds.append(Reason("added_dependency", f"the fix adds {added}, and its being installed is a hint"))
    if task.source != "yaml":  # Its author may ask for a file that only the tests read.
        holds += _fixtures_in_gold(task, found.flip.spec.testbed)
    return tuple(holds)
