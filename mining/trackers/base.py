"""What every source of issue text provides."""

from dataclasses import dataclass, field
from datetime import datetime
from typing import Protocol


@dataclass(frozen=True)
class Comment:
    author: str
    body: str


@dataclass(frozen=True)
class Issue:
    """An issue's text, as Markdown."""

    key: str
    """`12` on GitHub and GitLab, `PLAT-12` on Jira; `!12` is a pull or merge request."""
    title: str
    body: str
    labels: tuple[str, ...] = ()
    comments: tuple[Comment, ...] = ()
    """Only those known to date from before the fix, and only if the settings ask for comments."""
    fields: dict[str, str] = field(default_factory=dict)
    """The extra fields that the settings ask for, by the name that the user gave."""
    is_pull_request: bool = False
    edited_after_fix: bool = False
    """The text is known to have changed after the fix, and the earlier text cannot be had."""
    closes: tuple[str, ...] = ()
    """For a pull request: the keys of the issues that the tracker says it closes."""
    branch: str = ""
    """For a pull request: the one that it merges."""


class Tracker(Protocol):
    def issue(self, key: str, before: datetime) -> Issue | None:
        """The issue as it stood at `before`, as far as the source can tell; None if it has no such issue."""
