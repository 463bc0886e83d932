"""An imported task's base and fix commits, which are made from its stored files."""

from pathlib import Path

from corpus.errors import BadBench
from corpus.store import TaskStore
from corpus.stored_files import read_changes
from corpus.task import Task
from mining.additions import Additions
from mining.files import Changes
from mining.split import Split


def starting_files_folder(bench: Path, task_id: str) -> Path:
    return bench / "tasks" / task_id / "base"


def base_commit(additions: Additions, start: str | None, files: Changes) -> str:
    return start if start and not files else additions.commit(start, files, "Base\n")


def fix_commit(additions: Additions, task_id: str, base: str, split: Split) -> str:
    return additions.commit(base, {**split.gold, **split.hidden}, f"{task_id}\n")


def restore_commits(task: Task, bench: Path, store: TaskStore, additions: Additions) -> None:
    """They live in the cache, so a bench that was moved or copied makes them again."""
    assert task.origin is not None
    start = task.origin.commit
    if start and not additions.has(start):
        raise BadBench(f"{task.id} starts from the commit {start}, which its repository lacks. Fetch it.")
    base = base_commit(additions, start, read_changes(starting_files_folder(bench, task.id)))
    last = fix_commit(additions, task.id, base, store.split(task)) if task.fix_commit else base
    if last != task.last_commit:
        raise BadBench(f"The files of {task.id} are not those that were imported. Import it again.")
