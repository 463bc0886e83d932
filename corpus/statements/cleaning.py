"""Turn an issue, or a commit message, into a statement that does not point at the fix."""

import re
from bisect import bisect
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Literal

from corpus.statements.noise import without_noise
from corpus.task import Statement
from mining.trackers.base import Issue

IMAGE, LINK = "[image]", "[link]"
MOST_CHARACTERS = 100_000
_CODE = re.compile(
    r"(^[ ]{0,3}```.*?(?:^[ ]{0,3}```|\Z)|^[ ]{0,3}~~~.*?(?:^[ ]{0,3}~~~|\Z)|`[^`\n]+`)", re.S | re.M
)
_HIDDEN_COMMENT = re.compile(r"<!--(?:(?!<!--).)*?-->", re.S)
_IMAGE = re.compile(r"!\[[^\[\]]*\]\([^()]*\)|<img\b[^<>]*>", re.I)
_TITLED_LINK = re.compile(r"\[((?:[^\[\]]|\[image\])*)\]\((?=#|[^()\s]*/|\w+:)(?:[^()]|\([^()]*\))*\)")
_ANCHOR = re.compile(r"</?a\b[^<>]*>|^ {0,3}\[[^\[\]\n]+\]:[ \t]+<?https?://.*$", re.I | re.M)
_URL = re.compile(
    r"(?:\b(?:https?|git|ssh)://|\bwww\.|\bgit(?:hub|lab)\.com/)[^\s<>\"'`]*[^\s<>\"'`.,;:!?)\]]"
)
_SAMPLE_HOST = re.compile(
    r"\w+://(localhost|127\.[\d.]+|0\.0\.0\.0|\[::1\]|([\w-]+\.)*example\.\w+)(?![\w.-])"
)
_FORGE = re.compile(
    r"git(hub|lab)|bitbucket|atlassian|/(commits?|pulls?|merge_requests|issues|compare|browse)/"
)
_HASH = re.compile(r"(?<![\w#-])[0-9a-f]{7,40}(?![\w-])")
_ISSUE = (
    r"(?<![\w&/])(?:(?:[\w.-]{1,100}+/[\w.-]{1,100}+)?\#|gh-|!)\d+\b"
    r"|\b(?:issue|pr|pull request|ticket)\ \#?\d+\b"
)
_CLOSING = r"\b(?:(?:clos|fix|resolv|implement)\w{0,3}|refs?|see|related(?:\ to)?)\b:?[ \t]*"
_CLOSING_WORDS = re.compile(rf"{_CLOSING}(?:{_ISSUE})", re.I)
_FEATURE = re.compile(r"feat|enhancement|proposal|improvement|story", re.I)
_BUG = re.compile(r"bug|defect|regression|crash", re.I)
_OPENS_AS_FEATURE = re.compile(r"(feat|add|allow|support|implement|introduce|new|enable)", re.I)
_READS_AS_BUG = re.compile(
    r"\b(fix|bug|crash|regress|error|wrong|incorrect|broken|fail|don't|avoid|handle)", re.I
)


@dataclass(frozen=True)
class Cleaner:
    """Removes links, hashes and issue numbers. Code keeps those that are plainly data."""

    is_object: Callable[[str], bool]
    """Whether a hash names anything in the repository."""
    tracker_keys: Sequence[str] = ()
    """Prefixes such as PLAT."""

    def clean(self, text: str) -> str:
        text = text[:MOST_CHARACTERS].replace("\r\n", "\n").replace("\0", "")
        text = text.encode(errors="replace").decode()
        # A link's words can hold code, so links go before the text is cut into code and prose.
        edges = [edge for match in _CODE.finditer(text) for edge in (match.start() + 1, match.end())]
        text = re.sub(
            f"{_HIDDEN_COMMENT.pattern}|{_IMAGE.pattern}|{_TITLED_LINK.pattern}",
            lambda match: match[0] if bisect(edges, match.start()) % 2 else _unlink(match),
            text,
            flags=re.S | re.I,
        )
        parts = _CODE.split(text)
        parts[::2], parts[1::2] = map(self._prose, parts[::2]), map(self._code, parts[1::2])
        return "".join(parts).strip()

    def _prose(self, text: str) -> str:
        text = _URL.sub(lambda url: url[0] if _SAMPLE_HOST.match(url[0]) else LINK, _ANCHOR.sub("", text))
        text = _HASH.sub(lambda word: "[commit]" if self._is_hash(word[0]) else word[0], text)
        keys = "".join(rf"|\b{re.escape(key)}-\d+\b" for key in self.tracker_keys)
        issue = f"(?:{_ISSUE}{keys})"
        issues = rf"{issue}(?:(?:,\ ?|\ and\ |\ ){issue}){{0,20}}"
        in_brackets = rf"[ ,]?[(\[](?:{_CLOSING})?{issues}[)\]]"
        as_a_clause = rf"(?:^|[,.;]\ ){_CLOSING}{issues}\.?(?=[ \t]*$|[,;])"
        text = re.sub(f"{in_brackets}|{as_a_clause}|^{issues}:", "", text, flags=re.I | re.M)
        text = re.sub(issue, "[issue]", text, flags=re.I)
        return re.sub(r"\n{3,}", "\n\n", text)

    def _code(self, text: str) -> str:
        text = _URL.sub(lambda url: LINK if _FORGE.search(url[0]) else url[0], text)
        return _HASH.sub(lambda word: "[commit]" if self.is_object(word[0]) else word[0], text)

    def _is_hash(self, word: str) -> bool:
        mixed = not word.isdigit() and not word.isalpha()
        return (mixed and (len(word) <= 12 or len(word) == 40)) or self.is_object(word)


def _unlink(match: re.Match[str]) -> str:
    if match[0].startswith("<!--"):
        return ""
    return IMAGE if match[1] is None else _IMAGE.sub(IMAGE, match[1])


def from_issues(issues: Sequence[Issue], cleaner: Cleaner) -> Statement:
    sections = []
    for issue in issues:
        sections += [f"# {cleaner.clean(issue.title)}", cleaner.clean(issue.body)]
        sections += [f"## {name}\n\n{cleaner.clean(value)}" for name, value in issue.fields.items()]
        sections += [f"## Comment\n\n{cleaner.clean(comment.body)}" for comment in issue.comments]
    text = "\n\n".join(section for section in sections if section.strip("# "))
    is_pull_request = any(issue.is_pull_request for issue in issues)
    return Statement(
        text=without_noise(text, is_a_message=is_pull_request),
        origin="pull_request" if is_pull_request else "issue",
        edited_after_fix=any(issue.edited_after_fix for issue in issues),
    )


def from_messages(messages: Sequence[str], cleaner: Cleaner) -> Statement:
    text = "\n\n".join(filter(None, dict.fromkeys(map(cleaner.clean, messages))))
    return Statement(text=without_noise(text, is_a_message=True), origin="commit")


def kind_of(labels: Sequence[str], titles: Sequence[str]) -> Literal["bug", "feature", "other"]:
    """The tracker's labels decide; else the wording of the issue's title, or of the commit's subject."""
    if any(map(_BUG.search, labels)):
        return "bug"
    if any(map(_FEATURE.search, labels)):
        return "feature"
    for title in titles:
        title = _CLOSING_WORDS.sub("", title).strip()
        if _OPENS_AS_FEATURE.match(title):
            return "feature"
        if _READS_AS_BUG.search(title):
            return "bug"
    return "other"
