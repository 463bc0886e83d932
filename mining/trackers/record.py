"""All that a source knows of an issue, and how that is wound back to the time of a fix."""

from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import UTC, datetime

from mining.trackers.base import Comment, Issue
from mining.trackers.moments import parse_moment

TITLE, BODY = ":title", ":body"
"""What an `Edit` changed, when that is not an extra field. The colon keeps them apart from field names."""


@dataclass(frozen=True)
class Text:
    """Text in its tracker's markup. It is converted on demand, as few issues of an export are asked for."""

    source: str
    convert: Callable[[str], str] | None = None

    def markdown(self) -> str:
        return self.convert(self.source) if self.convert else self.source


def clean(text: str) -> str:
    """Unix line ends, and nothing that cannot be written to a UTF-8 text file."""
    text = text.replace("\r\n", "\n").replace("\r", "\n").replace("\0", "")
    if not text.isascii():
        text = text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    return text.lstrip("\n").rstrip()


@dataclass(frozen=True)
class Edit:
    part: str
    at: str
    previous: Text | None
    """None if the tracker says that there was an edit but not what it replaced."""


@dataclass(frozen=True)
class DatedComment:
    author: str
    body: Text
    written: str | None
    """When it last changed; None if that is unknown."""


@dataclass(frozen=True)
class Record:
    key: str
    title: str
    body: Text
    has_body_field: bool = True
    """False if the body was left out of the export, as opposed to being empty."""
    labels: tuple[str, ...] = ()
    comments: tuple[DatedComment, ...] = ()
    fields: dict[str, Text] = field(default_factory=dict)
    edits: tuple[Edit, ...] = ()
    created: str | None = None
    is_pull_request: bool = False
    project: str | None = None
    closes: tuple[str, ...] = ()
    branch: str = ""
    merge_commits: tuple[str, ...] = ()

    def as_of(self, key: str, before: datetime) -> Issue:
        before = before if before.tzinfo else before.replace(tzinfo=UTC)
        parts = {**self.fields, TITLE: Text(self.title), BODY: self.body}
        created = parse_moment(self.created)
        text_is_later = created is not None and created.is_surely_after(before)
        for part, previous in self._replaced_after(before).items():
            if part not in parts:
                continue
            if previous is None:
                text_is_later = True
            else:
                parts[part] = previous
        title, body = parts.pop(TITLE), parts.pop(BODY)
        return Issue(
            key=key,
            title=title.markdown().strip(),
            body=body.markdown(),
            labels=self.labels,
            comments=self._comments_before(before),
            fields={name: text.markdown() for name, text in parts.items() if text.source},
            is_pull_request=self.is_pull_request,
            edited_after_fix=text_is_later,
            closes=self.closes,
            branch=self.branch,
        )

    def _replaced_after(self, before: datetime) -> dict[str, Text | None]:
        """For each part that was edited later, what the first of those edits replaced."""
        dated = [(at, edit) for edit in self.edits if (at := parse_moment(edit.at))]
        replaced: dict[str, Text | None] = {}
        for at, edit in sorted(dated, key=lambda pair: pair[0]):
            if at.is_surely_after(before):
                replaced.setdefault(edit.part, edit.previous)
        return replaced

    def _comments_before(self, before: datetime) -> tuple[Comment, ...]:
        return tuple(
            Comment(comment.author, comment.body.markdown())
            for comment in self.comments
            if comment.body.source and (at := parse_moment(comment.written)) and at.is_surely_before(before)
        )
