"""Give a task its statement, and screen it."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

from corpus.history import History
from corpus.statements.cleaning import Cleaner, from_issues, from_messages, kind_of
from corpus.statements.screens import screen
from corpus.store import TaskStore
from corpus.task import Task
from mining.repository import Repository
from mining.trackers.base import Issue, Tracker

# A statement is replaced only by one of the same or a higher rank.
_RANK = {"commit": 0, "pull_request": 1, "issue": 2, "model": 3, "edited": 4}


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
    return screen(task, store.split(task), history.tree(task.base_commit).without_missing())
