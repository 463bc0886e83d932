"""Group a branch's commits into landings: the changes that reached it, each as a whole."""

import re
import sys
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field
from typing import cast

import pygit2

from mining.links import LinkReader, pull_request
from mining.missing import UNREADABLE, lacking
from mining.repository import commit_message, has_long_message, refuse_huge_commit

_MERGED = re.compile(
    r"Merge (?:pull request \#\d+ from [^/\s]+/(?P<pull>\S+)|(?P<tag>tag) "
    r"|(?:remote[- ]tracking |remote )?branch(?:es)? ['\"]?(?P<branch>[^'\"\s]+)['\"]?(?P<of> of \S+)?"
    r"(?: into ['\"]?(?P<into>[^'\"\s]+))?|(?P<bare>\S+) into )"
)
_GATHERS_FIXES = re.compile(r"(^|/)(releases?([-/_]v?\d[^/]*|/.*)?|develop|development|integration|staging)$")
# In a pull request, these may just be the branch of a fork that someone worked on.
_LONG_LIVED = re.compile(
    r"(^|/)(main|master|trunk|dev|next|stable|features|maintenance|v?\d+(\.(\d+|x))+([-_]\w+)?)$"
)
_REVERTS = re.compile(
    r"(?:This reverts|^Reverts?) (?:commit )?([0-9a-f]{7,40})\b", re.MULTILINE | re.IGNORECASE
)
_REVERTS_PULL_REQUEST = re.compile(
    r"^(?:This reverts merge request |Reverts [\w./-]*)[#!](\d+)", re.MULTILINE
)
_IS_REVERT = re.compile(r"(Revert|Reapply) [\"']|revert(\(.*?\))?!?: ", re.IGNORECASE)
_PICKED_FROM = re.compile(r"cherry[- ]picked from commit ([0-9a-f]{7,40})")
# A wrong clock can give a few new commits old dates. A series or a copy can also begin a little earlier.
_OLDER_IN_A_ROW = 100


@dataclass(slots=True, eq=False)
class Note:
    """What mining needs to know of one commit."""

    id: str
    parents: tuple[str, ...]
    time: int
    author: str
    subject: str
    closes: tuple[str, ...]
    pull_request: str | None
    reverts: tuple[str, ...] | None
    """None unless it is a revert. Holds hashes, `!N` for pull requests, or else the quoted subject."""
    picked_from: tuple[str, ...]
    has_long_message: bool
    branch: Sequence[list["Note"]] = ()
    """For a merge: each line of commits that it brought in, oldest first."""
    gathers: bool = False
    """It merges a release or integration branch, whose changes landed one by one."""


@dataclass(slots=True, eq=False)
class Landing:
    commits: list[Note]
    """The last is the fix commit."""
    base: str | None
    tip: Note = field(init=False)
    issues: tuple[str, ...] = field(init=False)

    def __post_init__(self) -> None:
        self.tip = self.commits[-1]
        self.issues = self.tip.closes
        if len(self.commits) > 1:
            self.issues = tuple({key: None for note in self.commits for key in note.closes})


def read_note(name: str, commit: pygit2.Commit, links: LinkReader) -> Note:
    message = commit_message(commit)
    subject = message.partition("\n")[0].strip()[:300]
    reverts = None
    if "evert" in message or subject.startswith("Reapply"):
        targets = [
            *_REVERTS.findall(message),
            *(f"!{number}" for number in _REVERTS_PULL_REQUEST.findall(message)),
        ]
        # A squashed branch lists its own false starts; only a message that opens as a revert is one.
        if _IS_REVERT.match(subject) or (targets and "\n* " not in message):
            reverts = tuple(targets or re.findall(r"^Revert \"(.*)\"", subject))
    return Note(
        id=name,
        parents=tuple(map(str, commit.parent_ids)),
        time=commit.commit_time,
        author=sys.intern(commit.author.raw_email.decode(errors="replace")),
        subject=subject,
        closes=links.closes(message),
        pull_request=pull_request(message),
        reverts=reverts,
        picked_from=tuple(_PICKED_FROM.findall(message)) if "picked" in message else (),
        has_long_message=has_long_message(commit),
    )


class History:
    def __init__(
        self, git: pygit2.Repository, head: pygit2.Commit, links: LinkReader, since: float | None = None
    ) -> None:
        """What had landed before the time `since` may be left unread."""
        self._git, self._links = git, links
        notes: dict[str, Note] = {}
        objects, pending = git.odb, [str(head.id)]
        wanted = None if since is None else _landed_since(git, head, since)
        while pending:
            if (name := pending.pop()) not in notes and (wanted is None or name in wanted):
                try:
                    refuse_huge_commit(objects, name)
                    commit = cast(pygit2.Commit, git[name])
                except UNREADABLE as error:
                    raise lacking(git, f"the commit {name}, so its history cannot be read") from error
                note = notes[name] = read_note(name, commit, links)
                pending += note.parents
        self.head = notes[str(head.id)]
        self._mainline = _arrange(self.head.id, notes)

    def landings(self, already_taken: Collection[str] = ()) -> list[Landing]:
        """Oldest first. A series never swallows a commit that is already the tip of a task."""
        found: list[Landing] = []
        lines = [self._mainline]
        while lines:
            on_line: list[Landing] = []
            for note in lines.pop():
                landing = Landing(
                    [note] if note.gathers else whole_branch(note), next(iter(note.parents), None)
                )
                if note.gathers:
                    lines += note.branch
                while landing.issues and on_line and self._continues(on_line[-1], landing, already_taken):
                    earlier = on_line.pop()
                    landing = Landing(earlier.commits + landing.commits, earlier.base)
                on_line.append(landing)
            found += on_line
        return sorted(found, key=lambda landing: landing.tip.time)

    def _continues(self, earlier: Landing, later: Landing, already_taken: Collection[str]) -> bool:
        """Whether two neighbours on a line are one rebased series: plain commits for the same issue."""
        if earlier.base is None or earlier.tip.id in already_taken:
            return False
        if any(
            len(note.parents) != 1 or note.reverts is not None for note in (earlier.tip, later.commits[0])
        ):
            return False
        issues = set(later.issues)
        if earlier.issues:
            return set(earlier.issues) == issues
        return earlier.tip.author == later.tip.author and not issues.isdisjoint(self._mentions(earlier.tip))

    def _mentions(self, note: Note) -> Sequence[str]:
        """Read again, as few commits are ever asked."""
        return self._links.read(commit_message(cast(pygit2.Commit, self._git[note.id]))).mentions


def _arrange(head: str, unplaced: dict[str, Note]) -> list[Note]:
    """Give each commit to the first merge that brought it in. Merges can nest too deep to recurse."""
    merges: list[Note] = []
    mainline = _line(head, unplaced)
    pending: list[Iterator[Note]] = [iter(mainline)]
    while pending:
        note = next(pending[-1], None)
        if note is None:
            pending.pop()
        elif len(note.parents) > 1:
            merges.append(note)
            pending.append(_brought_in(note, unplaced))
    linked: set[Note] = set()
    for merge in reversed(merges):
        inside = [note for line in merge.branch for note in line]
        if merge.closes or any(note.closes or note in linked for note in inside):
            linked.add(merge)
        merge.gathers = _gathers(merge, inside, linked)
    return mainline


def _brought_in(merge: Note, unplaced: dict[str, Note]) -> Iterator[Note]:
    """Fills its `branch`, last parent first. The merges in one line take their commits before the next."""
    merge.branch = tuple([] for _ in merge.parents[1:])
    for parent, line in zip(merge.parents[:0:-1], reversed(merge.branch), strict=True):
        line += _line(parent, unplaced)
        yield from line


def _line(tip: str, unplaced: dict[str, Note]) -> list[Note]:
    """Takes the commit and its first-parent ancestors out of `unplaced`, and gives them oldest first."""
    line = []
    while note := unplaced.pop(tip, None):
        line.append(note)
        tip = note.parents[0] if note.parents else ""
    return line[::-1]


def _landed_since(git: pygit2.Repository, head: pygit2.Commit, since: float) -> set[str] | None:
    """With the old commits of branches that were merged later. None stands for the whole history."""
    commit, older = head, 0
    try:
        while older < _OLDER_IN_A_ROW:
            if not commit.parent_ids:
                return None
            refuse_huge_commit(git.odb, str(commit.parent_ids[0]))
            commit = cast(pygit2.Commit, git[commit.parent_ids[0]])
            older = older + 1 if commit.commit_time < since else 0
        walker = git.walk(head.id)
        walker.hide(commit.id)
        return {str(each.id) for each in walker}
    except UNREADABLE:  # Reading all of it will name what is missing.
        return None


def whole_branch(tip: Note) -> list[Note]:
    """The commit with all that it merged, itself last."""
    if not tip.branch:
        return [tip]
    found, pending = [], [tip]
    while pending:
        found.append(pending.pop())
        pending += [note for line in found[-1].branch for note in line]
    return found[::-1]


def _gathers(merge: Note, inside: list[Note], linked: set[Note]) -> bool:
    """`linked` has the merges that close an issue, or brought in a commit that does."""
    if names := _MERGED.match(merge.subject):
        name = names["pull"] or names["branch"] or names["bare"] or ""
        if names["tag"] or _GATHERS_FIXES.search(name) or (not names["pull"] and _LONG_LIVED.search(name)):
            return bool(inside)
    if len(merge.branch) == len(inside) == 1 and not inside[0].branch:  # As most are.
        return False
    merged = [note for note in inside if any(note.branch) and not _only_catches_up(note)]
    pull_requests = {
        note.pull_request for note in inside if note.pull_request and note.pull_request not in note.closes
    }
    closers = {note.closes: note.author for note in inside if note.closes}
    separate = len({key for keys in closers for key in keys}) == sum(map(len, closers))
    many_fixes = separate and (len(closers) > 2 or len(set(closers.values())) > 1)
    return not linked.isdisjoint(merged) or len(pull_requests) > 1 or many_fixes or len(merge.branch) > 1


def _only_catches_up(merge: Note) -> bool:
    """`git pull` on a feature branch merges that same branch."""
    names = _MERGED.match(merge.subject)
    return bool(
        names and names["branch"] and names["into"] and f"/{names['branch']}".endswith(f"/{names['into']}")
    )
