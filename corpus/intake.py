"""Make tasks of mined fixes. Mining again adds what is new, and keeps every decision made."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime

from corpus.history import History
from corpus.rules import SplitSettings, main_language
from corpus.screens import screen
from corpus.statement import Cleaner, from_issues, from_messages, kind_of
from corpus.store import BEING_SPLIT, TaskStore
from corpus.stored_files import changes_digest, entries_digest
from corpus.task import Task
from mining.files import printable
from mining.fix import Fix
from mining.repository import Repository
from mining.split import TRUSTED, Role, Split
from mining.trackers.base import Issue, Tracker

# A statement is replaced only by one of the same or a higher rank.
_RANK = {"commit": 0, "pull_request": 1, "issue": 2, "model": 3, "edited": 4}


def task_id(project: str, commit: str) -> str:
    name = re.sub(r"[^a-z0-9]+", "-", project.lower()).strip("-")[:40]
    return f"{name or 'task'}-{commit[:10]}"


@dataclass(frozen=True)
class Intake:
    store: TaskStore
    repository: Repository
    project: str
    split_settings: SplitSettings

    def take(self, fix: Fix, known: Task | None, *, chosen: bool = False) -> Task:
        verdict: dict[str, object] = {
            "mining_rejection": fix.rejection,
            "mining_holds": tuple(fix.holds),
            "mining_flags": tuple(fix.flags),
            "chosen": chosen,
        }
        if known is None:
            task, split = self._new(fix, task_id(self.project, fix.commit))
            self.store.add(task := task.but(**verdict), split)
            return task
        is_unfinished = known.hidden_digest == BEING_SPLIT
        if known.chosen and not chosen:
            if not is_unfinished:
                return known
            verdict = {}
        if (is_unfinished or known.split != self.split_settings) and known.base_commit == fix.base_commit:
            verdict |= self._split_again(fix, known)
        elif known.base_commit != fix.base_commit:
            # The user named the last commit of a series, or the series has since grown: the task stands.
            verdict = {"chosen": True, "mining_rejection": None} if chosen else {}
        if known.but(**verdict) == known:
            return known
        return self.store.update(known.id, lambda task: task.but(**verdict))

    def _split_again(self, fix: Fix, known: Task) -> dict[str, object]:
        task, split = self._new(fix, known.id)
        names = ("code_files", "test_files", "other_files", "size", "language", "hidden_digest", "split")
        changes = {name: getattr(task, name) for name in names}
        if any(
            changes[name] != getattr(known, name) for name in ("code_files", "test_files", "hidden_digest")
        ):
            # First, so that a kill cannot leave a proof standing on half of one split and half of another.
            unproved = {"proof": None, "failure": None, "screens": ()}
            self.store.update(known.id, lambda old: old.but(hidden_digest=BEING_SPLIT, **unproved))
            self.store.write_split(task, split or fix.split())
            self.store.update(known.id, lambda old: old.but(**changes))
        return changes

    def _new(self, fix: Fix, name: str) -> tuple[Task, Split | None]:
        """Reads no file that it need not: most candidates are never proved."""
        tip, code, tests = fix.landing.tip, fix.with_role(Role.CODE), fix.with_role(*TRUSTED)
        split, gold_code = None, code
        if fix.unusable:
            split = Split({}, {})
        elif fix.has_mixed_files or self.store.clone is None:
            split = fix.split()
            gold_code, tests = [path for path in code if path in split.gold], list(split.hidden)
        subject = next((note.subject for note in fix.landing.commits if note.closes), tip.subject)
        task = Task(
            id=name,
            fix_commit=fix.commit,
            base_commit=fix.base_commit,
            base_tree=fix.base.id,
            issues=tuple(int(key) if key.isdecimal() else key for key in fix.landing.issues),
            pull_request=int(tip.pull_request) if tip.pull_request else None,
            subject=printable(subject),
            fix_date=datetime.fromtimestamp(tip.time, UTC),
            kind=kind_of((), [note.subject for note in fix.landing.commits]),
            language=main_language(code),
            size=fix.size,
            code_files=_shown(gold_code),
            test_files=_shown(tests),
            other_files=_shown(fix.with_role(Role.DOCS, Role.GENERATED)),
            split=self.split_settings,
            hidden_digest=changes_digest(split.hidden) if split else entries_digest(fix.entries(tests)),
        )
        return task, split


def _shown(paths: Sequence[str]) -> tuple[str, ...]:
    return tuple(map(printable, paths))


@dataclass(frozen=True)
class StatementWriter:
    store: TaskStore
    repository: Repository
    trackers: Sequence[Tracker]
    """Asked in order."""
    tracker_keys: Sequence[str]
    from_commits: bool
    from_pull_requests: bool

    def write(self, task: Task, messages: Sequence[str]) -> Task:
        own_keys = [key.rpartition("-")[0] for key in task.issues if isinstance(key, str) and "-" in key]
        cleaner = Cleaner(self.repository.has_object, [*self.tracker_keys, *own_keys])
        issues = self._issues(task)
        if issues:
            statement = from_issues(issues, cleaner)
        elif self.from_commits:
            statement = from_messages(messages, cleaner)
        else:
            return task
        old = task.statement
        if old and (_RANK[old.origin] > _RANK[statement.origin] or old.but(interface=()) == statement):
            return task
        labels = [label for issue in issues for label in issue.labels]
        kind = kind_of(labels, [*(issue.title for issue in issues), task.subject]) if issues else task.kind

        def restate(task: Task) -> Task:
            tags = tuple(dict.fromkeys([*task.tags, *labels]))
            return screened(task.but(statement=statement, kind=kind, tags=tags), self.store, self.repository)

        return self.store.update(task.id, restate)

    def _issues(self, task: Task) -> list[Issue]:
        """All of the task's issues, or none: half of a request is an unfair statement."""
        keys = [str(key) for key in task.issues]
        if not keys and self.from_pull_requests and task.pull_request:
            keys = [f"!{task.pull_request}"]
        found = [self._issue(key, task.fix_date) for key in keys]
        # "Fixes #12" can name the pull request itself, whose text describes the fix.
        usable = [
            issue for issue in found if issue and (self.from_pull_requests or not issue.is_pull_request)
        ]
        return usable if all(found) else []

    def _issue(self, key: str, before: datetime) -> Issue | None:
        return next(filter(None, (tracker.issue(key, before) for tracker in self.trackers)), None)


def screened(task: Task, store: TaskStore, history: History) -> Task:
    """The task with its screens and interface up to date. They need to know which tests flip."""
    if task.proof is None or (task.origin and not task.origin.commit):
        return task
    return screen(task, store.split(task), history.tree(task.base_commit))
