"""Find the issues that a commit message closes, and those that it only mentions."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from mining.errors import BadSource

# GitHub's keywords, and the further ones that GitLab's default pattern accepts.
_KEYWORD = r"clos(?:e[sd]?|ing)|fix(?:e[sd]|ing)?|resolv(?:e[sd]?|ing)|implement(?:s|ed|ing)?"
_REFERENCE = (
    r"(?:https?://[^\s/]+/(?P<url>[\w.-]+(?:/[\w.-]+)+?)(?:/-)?/(?:issues|work_items)/"
    r"|(?P<project>[\w.-]+(?:/[\w.-]+)*)?\#|gh-)(?P<number>[1-9]\d{0,8})(?![\w-])"
)
_ANY_REFERENCE = re.compile(rf"(?<![\w&/.-]){_REFERENCE}", re.IGNORECASE)
# Every reference holds one of these, and no space. Finding them first is several times as quick.
_HINT = re.compile(r"[#/-](?:(?<=#)|(?<=[sS]/)|(?<=[hH]-))[1-9]")
_AFTER_KEYWORD = re.compile(
    rf"(?<![\w/.-])(?:{_KEYWORD}):?[ \t]*(?:\r?\n[ \t]*)?(?:issues?:?[ \t]*)?[<\[]?$", re.IGNORECASE
)
_LIST_SEPARATOR = re.compile(
    r"[>\]]?[ \t]*(?:,[ \t]*)?(?:(?:and|&)[ \t]*)?(?:issues?[ \t]+)?[<\[]?", re.IGNORECASE
)
_HEDGE_BEFORE = re.compile(
    r"(?:\b(?:partial(?:ly)?|partly|part|in part|half|not|never|cannot|without|towards?|almost|helps?(?: to)?"
    r"|start(?:ed|s)?(?: to)?|begin(?:s|ning)?(?: to)?)|n['\u2019]t)"
    r"(?:[ \t]+(?:yet|fully|completely|quite|really|entirely|actually))?[ \t]+$",
    re.IGNORECASE,
)
_HEDGE_AFTER = re.compile(
    r"[ \t,(]*(?:only[ \t]+)?(?:partial(?:ly)?|partly|in part)[ \t]*(?:[.,;:)\r\n]|$)", re.IGNORECASE
)
_ONLY_MENTIONED = re.compile(
    r"\b(?:see(?: also)?|refs?|references?|related(?: to)?|relates to|part of|towards?|cf\.?|unlike|"
    r"follow[- ]?up (?:to|of|on|for)|(?:caused|introduced|blocked) (?:by|in)|depends on|"
    rf"(?:partial(?:ly)?|partly|not|n't) (?:{_KEYWORD}))[ \t:]+(?:https?://\S+/)?$",
    re.IGNORECASE,
)
_PULL_REQUEST = re.compile(
    r"\AMerge pull request \#(\d+) |^See merge request \S*!(\d+)"
    r"|\A[^\n]*\((?:pull request )?[#!](\d+)\)[ \t]*$"
    r"|\AMerged PR (\d+):",
    re.MULTILINE,
)
_NOT_WORKED_ON = re.compile(
    r"\b(?:see also|unlike|cf\.?|(?:caused|introduced|blocked|broken|added) (?:by|in)|depends on|since"
    r"|reverts?)[ \t:]+\S+",
    re.IGNORECASE,
)
_ISSUE_TRAILER = re.compile(
    r"^(?:issue|ticket|bug|refs?)s?(?:[- ]id)?:[ \t]*([1-9]\d{0,8})\b", re.I | re.MULTILINE
)
_MERGED_BRANCH = re.compile(r"^Merge (?:pull request \#\d+ from [^/\s]+/|branch ')([^\s']+)", re.MULTILINE)
_IN_A_BRANCH = re.compile(r"(?:^|/|\b(?:issues?|fix|bug|gh|ticket)[-_]?)([1-9]\d{0,8})(?=$|[-_/][a-z])", re.I)
_CONTEXT = 60


class Links(NamedTuple):
    closes: tuple[str, ...]
    mentions: tuple[str, ...]
    """All of this project's issues that the message names, closed or not."""


def pull_request(message: str) -> str | None:
    match = (_PULL_REQUEST.search if "See merge request" in message else _PULL_REQUEST.match)(message)
    return "".join(match.groups("")) if match else None


class LinkReader:
    def __init__(
        self, projects: Sequence[str], jira_projects: Sequence[str] = (), patterns: Sequence[str] = ()
    ) -> None:
        """`projects` are this repository's own `owner/name` paths; a bare name accepts any owner."""
        self._projects = {project.lower() for project in projects}
        keys = "|".join(map(re.escape, jira_projects))
        self._jira_key = (
            re.compile(rf"(?<![A-Za-z0-9])(?:{keys})-[1-9]\d*(?![A-Za-z0-9]|\.\d)", re.IGNORECASE)
            if keys
            else None
        )
        self._patterns = [_compile(pattern) for pattern in patterns]

    def read(self, message: str) -> Links:
        closes, mentions = self._numbered(message)
        for match in self._jira_key.finditer(message) if self._jira_key else ():
            mentions.append(match[0].upper())
            before = message[max(0, match.start() - _CONTEXT) : match.start()]
            if not _ONLY_MENTIONED.search(before) and not _HEDGE_AFTER.match(message, match.end()):
                closes.append(match[0].upper())
        closes += [match[1] for pattern in self._patterns for match in pattern.finditer(message) if match[1]]
        return Links(tuple(dict.fromkeys(closes)), tuple(dict.fromkeys(mentions + closes)))

    def closes(self, message: str) -> tuple[str, ...]:
        """As `read` finds them, but without a look at the references of a message that has no keyword."""
        may_close = self._jira_key or self._patterns or (_HINT.search(message) and _has_keyword(message))
        return self.read(message).closes if may_close else ()

    def worked_on(self, text: str, branch: str = "") -> list[str]:
        """The issues that a change seems to be for, though it may close none. The likeliest comes first."""
        text, branches = _NOT_WORKED_ON.sub("", text), [branch, *_MERGED_BRANCH.findall(text)]
        keys = [*_ISSUE_TRAILER.findall(text), *self.read(f"{text}\n{branch}").mentions]
        return list(dict.fromkeys([*keys, *(key for name in branches for key in _IN_A_BRANCH.findall(name))]))

    def _numbered(self, message: str) -> tuple[list[str], list[str]]:
        closes, mentions = [], []
        list_end = None  # Where the last reference of a list after a keyword ended.
        for match in _references(message):
            project = match["url"] or match["project"] or ""
            start = match.start()
            if project and re.fullmatch(rf"{_KEYWORD}|issues?", project, re.IGNORECASE):  # "fixes#12"
                start, project = start + len(project), ""
            in_list = list_end is not None and _LIST_SEPARATOR.fullmatch(message, list_end, start)
            closing = in_list or _follows_keyword(message, start)
            list_end = match.end() if closing else None
            if self._is_ours(project):
                mentions.append(match["number"])
                if closing and not _HEDGE_AFTER.match(message, match.end()):
                    closes.append(match["number"])
        return closes, mentions

    def _is_ours(self, project: str) -> bool:
        path = project.lower()
        if not path or path in self._projects or path.rpartition("/")[2] in self._projects:
            return True
        return "/" not in path and any(own.endswith(f"/{path}") for own in self._projects)


def _references(message: str) -> Iterator[re.Match[str]]:
    end = 0
    while hint := _HINT.search(message, end):
        start = max(end, message.rfind(" ", end, hint.start()))
        end = message.find(" ", hint.end())
        end = len(message) if end < 0 else end
        yield from _ANY_REFERENCE.finditer(message, start, end)


def _has_keyword(text: str) -> bool:
    """Or a word like one. It is much quicker to find than `_KEYWORD`."""
    text = text.lower()
    return "fix" in text or "clos" in text or "resolv" in text or "implement" in text


def _follows_keyword(message: str, position: int) -> bool:
    before = message[max(0, position - _CONTEXT) : position]
    keyword = _AFTER_KEYWORD.search(before) if _has_keyword(before) else None
    return keyword is not None and not _HEDGE_BEFORE.search(before[: keyword.start()])


def _compile(pattern: str) -> re.Pattern[str]:
    try:
        compiled = re.compile(pattern, re.MULTILINE)
    except re.error as error:
        raise BadSource(f"The link pattern {pattern!r} is not a regular expression: {error}.") from error
    if not compiled.groups:
        raise BadSource(
            f"The link pattern {pattern!r} needs a group around the issue's key, as in 'Bug (\\d+)'."
        )
    return compiled
