"""Correct a mined task whose split, or whose proof, was made by the files' names alone."""

from corpus.proving.sources import Sources
from corpus.roles import UNSURE
from corpus.rules import main_language
from corpus.store import TaskStore
from corpus.stored_files import changes_digest
from corpus.task import Task
from env_recipes.custom.settings import REPORT_FORMATS
from env_recipes.languages import language_named
from mining.change import Size
from mining.errors import MissingObject
from mining.patches import line_changes
from mining.split import TRUSTED, Role, split
from mining.tree import Tree

_BLAMED_ON_TESTS = ("fails_with_fix", "no_flip", "unstable")


def misplaced_files(task: Task) -> list[str]:
    """Those whose role is not the one that the task was split by."""
    if task.origin:  # Its author chose the sides.
        return []
    rules = task.rules
    sides = (
        (task.code_files, (Role.CODE,)),
        (task.test_files, TRUSTED),
        (task.other_files, (Role.DOCS, Role.GENERATED)),
    )
    wrong = (path for paths, roles in sides for path in paths if rules.role(path) not in roles)
    return sorted({path for path in wrong if not (path in task.test_files and rules.mixed_format(path))})


def split_again(store: TaskStore, task: Task, base: Tree) -> Task:
    """By `task.roles`. The task is stored with no proof."""
    old, rules = store.split(task), task.rules
    new = split(base, {**old.gold, **old.hidden}, rules)
    code = sorted(path for path in new.gold if rules.role(path) is Role.CODE)
    lines = [line_changes(base.file(path), new.gold[path]) for path in code]
    fields = {
        "roles": task.roles,
        "code_files": tuple(code),
        "test_files": tuple(sorted(new.hidden)),
        "other_files": tuple(sorted(set(new.gold) - set(code))),
        "size": Size(
            len(code), sum(len(each.added) for each in lines), sum(len(each.removed) for each in lines)
        ),
        "language": main_language(code),
        "hidden_digest": changes_digest(new.hidden),
    }
    return store.replace_split(task, new, fields)


def is_outdated(task: Task, sources: Sources) -> bool:
    """Whether an earlier release judged it by rules that may have been wrong for it."""
    if task.failure:
        return not task.failure.rules_key and task.failure.finding.code in _BLAMED_ON_TESTS
    proof = task.proof
    if proof is None or proof.rules_key or proof.is_reviewed_for_upgrade:
        return False
    language = language_named(main_language(proof.fail_to_pass))
    parts = (proof.environment, *proof.environment.parts)
    reports = {suite.report for part in parts if part.own for suite in part.own.all_suites}
    lacks_subtests = language.name == "go" or "tap" in reports
    lacks_tripwire = language.failing_test and not reports.isdisjoint(REPORT_FORMATS)
    if lacks_subtests or lacks_tripwire or proof.may_lack_targets:
        return True
    try:
        found = sources.with_roles(task)
    except MissingObject:  # Validating it would say so.
        return True
    return bool(misplaced_files(found) or set(found.roles.values()) - {UNSURE})


def note_as_sound(store: TaskStore, task: Task) -> None:
    """Of one that is not outdated, so that its files are not all read again."""
    if (proof := task.proof) and not (proof.rules_key or proof.is_reviewed_for_upgrade or task.failure):
        noted = proof.but(is_reviewed_for_upgrade=True)
        store.update(task.id, lambda now: now.but(proof=noted) if now.proof == proof else now)
