"""Make tasks of mined fixes. Mining again adds what is new, and keeps every decision made."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime

from corpus.rules import SplitSettings, main_language
from corpus.statements.cleaning import kind_of
from corpus.store import BEING_SPLIT, TaskStore
from corpus.stored_files import changes_digest, entries_digest
from corpus.task import Task
from mining.files import printable
from mining.fix import Fix
from mining.repository import Repository
from mining.split import TRUSTED, Role, Split


def task_id(project: str, commit: str) -> str:
    name = re.sub(r"[^a-z0-9]+", "-", project.lower()).strip("-")[:40]
    return f"{name or 'task'}-{commit[:10]}"


@dataclass(frozen=True)
class TaskFactory:
    store: TaskStore
    repository: Repository
    project: str
    split_settings: SplitSettings

    def needs_split(self, fix: Fix) -> bool:
        """Whether its task can be made only by reading its files. Most candidates are never proved."""
        return not fix.unusable and (fix.has_mixed_files or self.store.clone is None)

    def take(self, fix: Fix, known: Task | None, *, chosen: bool = False, split: Split | None = None) -> Task:
        """`split` is the fix's, if the caller has it already."""
        changes: dict[str, object] = {
            "mining_rejection": fix.rejection,
            "mining_holds": tuple(fix.holds),
            "mining_flags": tuple(fix.flags),
            "chosen": chosen,
        }
        if known is None:
            task, split = self._new(fix, task_id(self.project, fix.commit), split)
            self.store.add(task := task.but(**changes), split)
            return task
        is_unfinished = known.hidden_digest == BEING_SPLIT
        if known.chosen and not chosen:
            if not is_unfinished:
                return known
            changes = {}
        if (
            is_unfinished or known.split_settings != self.split_settings
        ) and known.base_commit == fix.base_commit:
            changes |= self._split_again(fix, known)
        elif known.base_commit != fix.base_commit:
            # The user named the last commit of a series, or the series has since grown: the task stands.
            changes = {"chosen": True, "mining_rejection": None} if chosen else {}
        if known.but(**changes) == known:
            return known
        return self.store.update(known.id, lambda task: task.but(**changes))

    def follow(self, fix: Fix, earlier: Task) -> Task:
        """Move a task to the commit that replaced its own. It keeps its id, its reviews and its attempts."""
        task, _ = self._new(fix, earlier.id)
        moved = {"fix_commit": task.fix_commit, "base_commit": task.base_commit}
        if (task.base_tree, task.hidden_digest) == (earlier.base_tree, earlier.hidden_digest):
            return self.store.update(earlier.id, lambda old: old.but(**moved))
        if all(map(self.repository.has_object, (earlier.base_commit, earlier.last_commit))):
            return earlier  # Its proof and its attempts hold for the code that it has.
        # Marked as unfinished, so that `take` splits it again.
        anew = {"base_tree": task.base_tree, "hidden_digest": BEING_SPLIT, "proof": None, "failure": None}
        return self.store.update(earlier.id, lambda old: old.but(**moved, **anew))

    def _split_again(self, fix: Fix, known: Task) -> dict[str, object]:
        task, split = self._new(fix, known.id)
        names = (
            "code_files",
            "test_files",
            "other_files",
            "size",
            "language",
            "hidden_digest",
            "split_settings",
        )
        changes = {name: getattr(task, name) for name in names}
        if any(
            changes[name] != getattr(known, name) for name in ("code_files", "test_files", "hidden_digest")
        ):
            self.store.replace_split(task, split or fix.split(), changes)
        return changes

    def _new(self, fix: Fix, name: str, split: Split | None = None) -> tuple[Task, Split | None]:
        tip, code, tests = fix.landing.tip, fix.with_role(Role.CODE), fix.with_role(*TRUSTED)
        gold_code = code
        if fix.unusable:
            split = Split({}, {})
        elif self.needs_split(fix):
            split = split or fix.split()
            gold_code, tests = [path for path in code if path in split.gold], list(split.hidden)
        task = Task(
            id=name,
            fix_commit=fix.commit,
            base_commit=fix.base_commit,
            base_tree=fix.base_tree,
            issues=tuple(int(key) if key.isdecimal() else key for key in fix.landing.issues),
            pull_request=int(tip.pull_request) if tip.pull_request else None,
            subject=fix.subject,
            fix_date=datetime.fromtimestamp(tip.time, UTC),
            kind=kind_of((), [note.subject for note in fix.landing.commits]),
            language=main_language(code),
            size=fix.size,
            code_files=_shown(gold_code),
            test_files=_shown(tests),
            other_files=_shown(fix.with_role(Role.DOCS, Role.GENERATED)),
            split_settings=self.split_settings,
            hidden_digest=changes_digest(split.hidden) if split else entries_digest(fix.entries(tests)),
        )
        return task, split


def _shown(paths: Sequence[str]) -> tuple[str, ...]:
    return tuple(map(printable, paths))
