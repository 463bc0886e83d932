"""Add another bench's tasks, reviews, attempts and evidence to this one. The other is only read."""

import os
import sqlite3
import tempfile
from collections import Counter
from collections.abc import Iterator
from contextlib import closing, contextmanager, nullcontext
from dataclasses import dataclass, field
from pathlib import Path

from corpus.errors import BadBench
from corpus.merging import merged
from corpus.statements.writer import screened
from corpus.store import TaskStore
from corpus.stored_files import holds_changes, write_atomically
from corpus.task import Task
from fixmill.bench import Bench
from fixmill.folders import CONFIG_FILE
from results.store.database import ResultsDatabase
from results.store.merging import ResultsMerge


@dataclass
class Merge:
    bench: Bench
    other: Path
    added: Counter[str] = field(default_factory=Counter)
    conflicts: list[tuple[str, str]] = field(default_factory=list)
    """Each with its task."""

    def carry_out(self) -> None:
        """Each step can be done again, so a merge that was stopped is finished by the next."""
        if not (self.other / CONFIG_FILE).is_file():
            raise BadBench(
                f"{self.other} is not a bench: it has no {CONFIG_FILE}. Name the folder that does."
            )
        if self.other.samefile(self.bench.folder):
            raise BadBench(f"{self.other} is this bench. Name another.")
        # Their results are read first: a run there may be adding attempts, but only at tasks that it has.
        with self.bench.store.lock("merging"), self._their_results() as theirs:
            ids = self._merge_tasks()
            if theirs:
                self._copy("evidence/orders", "evidence/orders")
                with self.bench.results() as ours:
                    ResultsMerge(ours, theirs, ids, self._copy_evidence, self.added).carry_out()

    @contextmanager
    def _their_results(self) -> Iterator[ResultsDatabase | None]:
        """A copy, as it may need migrating."""
        path = self.other / "results.db"
        if not path.is_file():
            yield None
            return
        with tempfile.TemporaryDirectory() as folder:
            copy = Path(folder) / path.name
            with (
                closing(sqlite3.connect(f"{path.as_uri()}?mode=ro", uri=True)) as source,
                closing(sqlite3.connect(copy)) as target,
            ):
                try:
                    source.backup(target)
                except sqlite3.DatabaseError as error:
                    raise BadBench(f"{path} cannot be read ({error}). Ask for another copy.") from error
            with closing(ResultsDatabase(copy, nullcontext())) as database:
                yield database

    def _merge_tasks(self) -> dict[str, str]:
        """Gives our ids by theirs: a bench of another name has other ids for the same fixes."""
        store, their_store = self.bench.store, TaskStore(self.other, self.bench.store.private)
        known, theirs = store.all(), their_store.all()
        by_commit = {task.mined_commit: task.id for task in known if task.mined_commit}
        ids = {task.id: by_commit[task.mined_commit] for task in theirs if task.mined_commit in by_commit}
        ids |= {
            task.id: task.id
            for task in theirs
            if task.id not in ids and any(task.id == own.id for own in known)
        }
        if lost := [
            task for task in theirs if task.id not in ids and task.proof and self.bench.lacks_commits(task)
        ]:
            raise BadBench(
                f"Your clone lacks {lost[0].last_commit}, the fix of {lost[0].id}, so nothing was merged. "
                "Check that both benches are of one repository, and `git fetch` it."
            )
        for task in theirs:
            if task.id in ids:
                self._merge_task(ids[task.id], task, their_store)
            elif not self.bench.lacks_commits(task):
                self._copy_files(task, task.id)
                has_files = holds_changes(self.other / "tasks" / task.id / "hidden")
                store.add(task, their_store.split(task) if has_files else None)
                self.added["tasks"] += 1
        return ids

    def _merge_task(self, task_id: str, theirs: Task, their_store: TaskStore) -> None:
        def change(ours: Task) -> Task:
            if ours.origin and (ours.last_commit, ours.hidden_digest) != (
                theirs.last_commit,
                theirs.hidden_digest,
            ):
                self.conflicts.append((task_id, "another task has its id there. Yours stays"))
                return ours
            task, conflicts, takes_files = merged(ours, theirs.but(id=task_id))
            if takes_files:
                self._copy_files(theirs, task_id)
                self.bench.store.write_split(task, their_store.split(theirs))
            self.conflicts += [(task_id, conflict) for conflict in conflicts]
            self.added["proofs"] += takes_files
            self.added["reviews"] += len(task.reviews) - len(ours.reviews)
            self.added["statements"] += not takes_files and task.statement != ours.statement
            return task

        store, before = self.bench.store, self.bench.store.get(task_id)
        task = store.update(task_id, change)
        # A statement from one bench and a proof from the other have not been screened together.
        is_ours = task.statement == before.statement and task.grading_hash == before.grading_hash
        if not (is_ours or (task.statement, task.grading_hash) == (theirs.statement, theirs.grading_hash)):
            store.update(task_id, lambda now: screened(now, store, self.bench.history_of(now)))

    def _copy_files(self, theirs: Task, task_id: str) -> None:
        for folder in ("tasks", "solutions"):
            self._copy(f"{folder}/{theirs.id}", f"{folder}/{task_id}")

    def _copy_evidence(self, source: str, target: str) -> None:
        if all(path.startswith("evidence/") and ".." not in path.split("/") for path in (source, target)):
            self._copy(source, target)
        else:
            raise BadBench(f"{self.other / 'results.db'} names {source!r} as evidence. It is damaged.")

    def _copy(self, source: str, target: str) -> None:
        """Each file that is new or of another size, whole or not at all. No link is followed."""
        for parent, _, names in os.walk(self.other / source):
            for path in (Path(parent, name) for name in names):
                copy = self.bench.folder / target / path.relative_to(self.other / source)
                is_plain = path.is_file() and path.resolve() == path
                is_task = path == self.other / source / "task.json"
                if (
                    is_plain
                    and not is_task
                    and not (copy.exists() and copy.stat().st_size == path.stat().st_size)
                ):
                    copy.parent.mkdir(parents=True, exist_ok=True)
                    write_atomically(copy, path.read_bytes())
