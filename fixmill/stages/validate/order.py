"""Choose which tasks to prove first, where only some are wanted."""

import posixpath
from collections import Counter
from collections.abc import Iterable, Sequence

from corpus.filters import size_class
from corpus.statements.screens.substance import seems_thin
from corpus.task import Task

# By how many places a task falls back for each newer one of its folder, of its size and of its type.
_SETBACKS = (8, 1, 1)
_CANNOT_RUN = ("build_failed", "no_recipe", "tests_do_not_run", "unreachable_dependency")
_FAILURES_THAT_TELL = 3


def spread(tasks: Sequence[Task]) -> list[Task]:
    """Newest first, but mixed. Linked fixes come before the others, and those likely to be held come last."""
    seen: Counter[tuple[int, str]] = Counter()
    places = {}
    for age, task in enumerate(sorted(tasks, key=lambda task: task.fix_date, reverse=True)):
        traits = list(
            enumerate([posixpath.dirname(next(iter(task.code_files), "")), size_class(task), task.kind])
        )
        place = age + sum(_SETBACKS[which] * seen[which, value] for which, value in traits)
        seen.update(traits)
        is_thin = task.statement is None or (not task.origin and seems_thin(task.statement.text, task.size))
        is_linked = bool(task.issues) or (task.statement is not None and task.statement.origin == "issue")
        places[task.id] = (is_thin or bool(task.objections), task.failure is not None, not is_linked, place)
    return sorted(tasks, key=lambda task: places[task.id])


def is_unlikely_to_run(task: Task, tried: Iterable[Task]) -> bool:
    """Whether several like it could not be built, and none could, in its language and its year."""
    alike = [each for each in tried if each.language == task.language]
    if any(each.proof and each.fix_date.year <= task.fix_date.year for each in alike):
        return False
    failed = (each for each in alike if each.failure and each.failure.finding.code in _CANNOT_RUN)
    return sum(each.fix_date.year == task.fix_date.year for each in failed) >= _FAILURES_THAT_TELL
