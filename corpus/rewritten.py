"""Know a fix again after a rebase or an amend gave it another commit."""

from collections.abc import Mapping, Sequence

from corpus.task import Task
from mining.files import printable
from mining.fix import Fix
from mining.repository import Repository


def earlier_tasks(fixes: Sequence[Fix], known: Mapping[str, Task], repository: Repository) -> dict[str, Task]:
    """By a fix's new commit: the task that was made from the commit that it replaces."""
    current = {fix.commit for fix in fixes}
    by_content = {_content(task): task for commit, task in known.items() if commit not in current}
    found = {}
    for fix in (fix for fix in fixes if by_content and fix.commit not in known):
        key = (fix.subject, tuple(sorted(map(printable, fix.paths))), fix.size)
        if task := by_content.get(key):
            old = task.last_commit
            # A like change that is still in the same history is another fix.
            if not repository.has_object(old) or not _are_in_one_line(repository, old, fix.commit):
                found[fix.commit] = by_content.pop(key)
    return found


def _content(task: Task) -> tuple[object, ...]:
    return task.subject, tuple(sorted({*task.code_files, *task.test_files, *task.other_files})), task.size


def _are_in_one_line(repository: Repository, first: str, second: str) -> bool:
    return repository.is_ancestor(first, second) or repository.is_ancestor(second, first)
