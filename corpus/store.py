"""A bench's tasks on disk: `tasks/ID` holds the task and its hidden tests, `solutions/ID` its gold."""

import json
import os
import shutil
from collections.abc import Callable, Mapping
from contextlib import nullcontext
from functools import cached_property
from pathlib import Path

from filelock import FileLock
from pydantic import ValidationError

from corpus.errors import BadBench
from corpus.stored_files import (
    changes_digest,
    entries_digest,
    holds_changes,
    read_changes,
    remove_leftovers,
    uncommitted_folder,
    write_atomically,
    write_changes,
)
from corpus.task import FORMAT, Task
from mining.files import Changes
from mining.repository import Repository
from mining.split import Split

BEING_SPLIT = "unfinished"
"""In place of a task's `hidden_digest`, so that its files are refused until they are all written."""


class TaskStore:
    def __init__(self, bench: Path, private: Path, clone: Callable[[], Repository] | None = None) -> None:
        """With a `clone`, a mined task's files are copied from it only when they are first needed."""
        self._tasks, self._solutions = bench / "tasks", bench / "solutions"
        self.private = private
        """For what concerns this machine alone, and is never committed."""
        self.clone = clone
        self._parsed: dict[str, tuple[int, Task]] = {}

    def all(self) -> list[Task]:
        """Newest fix first."""
        names = filter(self._is_added, self._folders())
        return sorted(map(self.get, names), key=lambda task: (task.fix_date, task.id), reverse=True)

    def get(self, task_id: str) -> Task:
        path = self._path(task_id)
        try:
            with open(path, "rb", buffering=0) as stream:
                data = stream.read().removeprefix(b"\xef\xbb\xbf")
            seen, task = self._parsed.get(task_id, (None, None))
            if task is None or seen != hash(data):
                task = Task.model_validate_json(data)
                self._parsed[task_id] = hash(data), task
        except (OSError, ValidationError) as error:
            raise _unreadable(Path(path), error) from error
        if task.format > FORMAT:
            raise _newer(Path(path))
        if task.id != task_id:
            raise BadBench(f"{path} holds the task {task.id}. Give its folder that name again.")
        return task

    @cached_property
    def adding(self) -> FileLock:
        """Held while tasks are added. Whoever adds many holds it throughout."""
        return self.lock("adding")

    def add(self, task: Task, split: Split | None) -> None:
        """task.json comes last, and makes the task count. No `split` means whole files of the fix commit."""
        # Taking the lock again would be a quarter of the cost of adding.
        with nullcontext() if self.adding.is_locked else self.adding:
            try:
                os.makedirs(f"{self._tasks}/{task.id}")
            except FileExistsError:
                if self._is_added(task.id):
                    return
                # What is there may be of another split.
                shutil.rmtree(self._tasks / task.id / "hidden", ignore_errors=True)
            # Syncing would double the time of mining, and a candidate that is lost is mined again.
            if split is not None:
                self._write_split(task, split, sync=False)
            data = self._write(task, sync=False)
            if task.mined_commit:  # Mining goes on to read all that it has added.
                self._parsed[task.id] = hash(data), task

    def remove_leftovers(self) -> None:
        """The temporary files of processes that were killed."""
        remove_leftovers(self._tasks.parent)
        for name in self._folders():
            remove_leftovers(self._tasks / name)

    def update(self, task_id: str, change: Callable[[Task], Task]) -> Task:
        """Change the task as it is on disk now, so that another process's change is kept."""
        with self.lock(task_id):
            old = self.get(task_id)
            new = change(old)
            if new != old:
                self._write(new)
        return new

    def lock(self, name: str) -> FileLock:
        """In the bench, since each of its users may have a cache of their own."""
        folder = uncommitted_folder(self._tasks.parent / ".locks")
        return FileLock(folder / f"{name}.lock", mode=0o664)

    def write_split(self, task: Task, split: Split) -> None:
        with self.lock(f"{task.id}.files"):
            self._write_split(task, split)

    def replace_split(self, task: Task, split: Split, fields: Mapping[str, object]) -> Task:
        """`fields` are those that describe the new split."""
        # First, so that a kill cannot leave a proof standing on half of one split and half of another.
        unproved = {"proof": None, "failure": None, "screens": ()}
        self.update(task.id, lambda old: old.but(hidden_digest=BEING_SPLIT, **unproved))
        self.write_split(task, split)
        return self.update(task.id, lambda old: old.but(**fields))

    def gold(self, task: Task) -> Changes:
        self._complete(task)
        return read_changes(self._solutions / task.id / "gold")

    def split(self, task: Task) -> Split:
        gold, hidden = self.gold(task), read_changes(self._tasks / task.id / "hidden")
        if changes_digest(hidden) != task.hidden_digest:
            raise BadBench(
                f"The hidden tests of {task.id} are not those it was made with. Restore them from version "
                "control, or delete the task's folder under tasks/ and mine or import it again."
            )
        return Split(gold, hidden)

    def write_patches(self, task: Task, *, gold: bytes, tests: bytes) -> None:
        """For people to read without the clone. Grading never uses them."""
        for path, patch in zip(self._patch_paths(task), (gold, tests), strict=True):
            write_atomically(path, patch)

    def patches(self, task: Task) -> tuple[bytes, bytes] | None:
        gold, tests = self._patch_paths(task)
        return (gold.read_bytes(), tests.read_bytes()) if gold.exists() and tests.exists() else None

    def _patch_paths(self, task: Task) -> tuple[Path, Path]:
        return self._solutions / task.id / "gold.patch", self._tasks / task.id / "tests.patch"

    def _write_split(self, task: Task, split: Split, *, sync: bool = True) -> None:
        """The hidden tests come last: where they are, so is the gold."""
        gold, hidden = self._solutions / task.id / "gold", self._tasks / task.id / "hidden"
        for folder, changes in ((gold, split.gold), (hidden, split.hidden)):
            remove_leftovers(folder)
            write_changes(folder, changes, sync=sync)

    def _complete(self, task: Task) -> None:
        if task.hidden_digest == BEING_SPLIT:
            raise BadBench(
                f"{task.id} was left half-written when mining stopped. Run the same `fixmill mine` again."
            )
        hidden = self._tasks / task.id / "hidden"
        if self.clone is None or not task.mined_commit or holds_changes(hidden):
            return
        with self.lock(f"{task.id}.files"):
            task = self.get(task.id)  # It may have been split anew meanwhile.
            gold = (*task.code_files, *task.other_files)
            # A file on both sides was merged, so its gold is no file of the commit.
            if holds_changes(hidden) or not set(gold).isdisjoint(task.test_files):
                return
            tree = self.clone().tree(task.last_commit)
            if entries_digest({path: tree.entry(path) for path in task.test_files}) == task.hidden_digest:
                sides = ({path: tree.file(path) for path in paths} for paths in (gold, task.test_files))
                self._write_split(task, Split(*sides))

    def _folders(self) -> list[str]:
        return os.listdir(self._tasks) if self._tasks.is_dir() else []

    def _path(self, task_id: str) -> str:
        """As text: over thousands of tasks, making Paths costs more than reading the files."""
        return f"{self._tasks}/{task_id}/task.json"

    def _is_added(self, task_id: str) -> bool:
        """An `add` that was killed leaves no task.json, and one that a power cut ended an empty one."""
        try:
            return os.path.getsize(self._path(task_id)) > 0
        except OSError:
            return False

    def _write(self, task: Task, *, sync: bool = True) -> bytes:
        data = f"{task.model_dump_json(indent=1)}\n".encode()
        write_atomically(self._path(task.id), data, sync=sync)
        return data


def _newer(path: Path) -> BadBench:
    return BadBench(f"{path} was written by a newer fixmill. Upgrade fixmill to use this bench.")


def _unreadable(path: Path, error: Exception) -> BadBench:
    try:
        if json.loads(path.read_bytes())["format"] > FORMAT:
            return _newer(path)
    except (OSError, ValueError, KeyError, TypeError):
        pass
    if isinstance(error, ValidationError):
        first = error.errors()[0]
        cause = f"{'.'.join(map(str, first['loc']))}: {first['msg']}".lstrip(": ")
    else:
        cause = str(error)
    return BadBench(
        f"{path} cannot be read ({cause}). Correct or restore it, or delete its folder and "
        "run `fixmill build`."
    )
