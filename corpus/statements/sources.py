"""Find the texts that could be a fix's statement, those least likely to give the fix away first."""

import re
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import NamedTuple

from corpus.statements.cleaning import Cleaner, from_issues, from_messages
from corpus.task import Statement, Task
from mining.fix import Fix
from mining.links import LinkReader
from mining.patches import line_changes
from mining.split import Role
from mining.trackers.base import Issue, Tracker

_CHANGELOG = re.compile(r"(?i)(^|/)(\.?change(log|s|sets?)|news(fragments)?|history|release[-_ ]?notes)\b")
_NO_ENTRY = re.compile(
    r"\s*(#|[-=~^]{3,}|\.\. |\[.*\]: |[\"'].*[\"']: (major|minor|patch)|v?\d+\.\d+|unreleased|$)", re.I
)
_BULLET = re.compile(r"\s*[-*+] +")
_MOST_ENTRIES = 3


class Found(NamedTuple):
    statement: Statement
    issues: Sequence[Issue] = ()
    """Those whose text it is."""
    is_through_pull_request: bool = False


@dataclass(frozen=True)
class StatementSources:
    trackers: Sequence[Tracker]
    """Asked in order."""
    links: LinkReader
    allowed: Collection[str]
    """The origins that may be used besides `issue`."""
    merged_as: Callable[[str], str | None] = lambda commit: None
    """The number of the pull request that a commit merged, where an export says so."""

    @property
    def has_any(self) -> bool:
        return bool(self.trackers) or "commit" in self.allowed or "changelog" in self.allowed

    def texts(self, task: Task, fix: Fix, cleaner: Cleaner) -> Iterator[Found]:
        """No tracker is asked for a text before it is wanted."""
        named = self._all(list(map(str, task.issues)), task.fix_date)
        # "Fixes #12" can name the pull request itself, whose text describes the fix.
        if closed := [issue for issue in named if not issue.is_pull_request]:
            yield Found(from_issues(closed, cleaner), closed)
        request = next((issue for issue in named if issue.is_pull_request), None)
        if not (request or task.issues) and (number := task.pull_request or self.merged_as(fix.commit)):
            request = self._issue(f"!{number}", task.fix_date)
        if request and (closed := self._closed_by(request, task.fix_date)):
            yield Found(from_issues(closed, cleaner), closed, is_through_pull_request=True)
        if "mentioned_issue" in self.allowed and (issue := self._mentioned(fix, request, task.fix_date)):
            yield Found(from_issues([issue], cleaner).but(origin="mentioned_issue"), [issue])
        if "changelog" in self.allowed and (entry := cleaner.clean(_changelog_entry(fix))):
            yield Found(Statement(text=entry, origin="changelog"))
        if "pull_request" in self.allowed and request:
            yield Found(from_issues([request], cleaner), [request])
        if "commit" in self.allowed:
            yield Found(from_messages(fix.messages(), cleaner))

    def _closed_by(self, request: Issue, before: datetime) -> list[Issue]:
        keys = request.closes or self.links.read(f"{request.title}\n\n{request.body}").closes
        return [issue for issue in self._all(keys, before) if not issue.is_pull_request]

    def _mentioned(self, fix: Fix, request: Issue | None, before: datetime) -> Issue | None:
        texts = [
            *fix.messages(),
            fix.landing.tip.subject,
            *([request.title, request.body] if request else []),
        ]
        keys = self.links.worked_on("\n".join(texts), request.branch if request else "")
        found = (self._issue(key, before) for key in keys)
        return next((issue for issue in found if issue and not issue.is_pull_request), None)

    def _all(self, keys: Sequence[str], before: datetime) -> list[Issue]:
        """Or none: half of a request is an unfair statement."""
        found = [self._issue(key, before) for key in keys]
        return list(filter(None, found)) if all(found) else []

    def _issue(self, key: str, before: datetime) -> Issue | None:
        return next(filter(None, (tracker.issue(key, before) for tracker in self.trackers)), None)


def _changelog_entry(fix: Fix) -> str:
    """Empty where it adds many, as a release's notes tell of other changes too."""
    entries: list[str] = []
    for path in filter(_CHANGELOG.search, fix.with_role(Role.DOCS)) if not fix.unusable else ():
        changes, last = line_changes(fix.base.file(path), fix.tree.file(path)), -1
        moved = set(map(str.strip, changes.removed))
        for number, line in changes.added.items():
            if line.strip() in moved or _NO_ENTRY.match(line):
                continue
            if number == last + 1 and not _BULLET.match(line):
                entries[-1] += f" {line.strip()}"
            else:
                entries.append(line[bullet.end() :] if (bullet := _BULLET.match(line)) else line.strip())
            last = number
    return "\n\n".join(entries) if len(entries) <= _MOST_ENTRIES else ""
