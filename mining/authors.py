"""Tell who or what wrote a commit."""

import re
from functools import lru_cache

import pygit2

from mining.repository import commit_message

_BOT = re.compile(
    r"\[bot\]|\b(dependabot|renovate|pre-commit-ci|github-actions|greenkeeper|pyup)\b|[ _.-]bot\b", re.I
)
_AI = re.compile(
    r"noreply@anthropic\.com|\bclaude (code|opus|sonnet|haiku)|\bcopilot\b|cursor ?agent"
    r"|@cursor\.(com|sh)|\b(codex|chatgpt|gpt-\d)"
    r"|devin[- ]ai|\baider\b|\bopenhands\b|\bgemini[- ](cli|code|\d)|google-labs-jules|amazon[- ]q\b",
    re.IGNORECASE,
)
_CREDIT = re.compile(
    r"^[^\w\n]*(?:co-authored-by|assisted-by|generated[- ](?:by|with))\b.*", re.IGNORECASE | re.MULTILINE
)


def _author(commit: pygit2.Commit) -> str:
    author = commit.author
    return (author.raw_name + b" " + author.raw_email).decode(errors="replace")


@lru_cache(maxsize=1000)  # A few people write most of a history.
def _is_ai(credit: str) -> bool:
    return _AI.search(credit) is not None


@lru_cache(maxsize=1000)
def _is_bot(author: str) -> bool:
    """Coding agents commit as bots too, but have a setting of their own."""
    return _BOT.search(author) is not None and not _is_ai(author)


def names_ai(commit: pygit2.Commit) -> bool:
    return any(map(_is_ai, (_author(commit), *_CREDIT.findall(commit_message(commit)))))


def is_by_bot(commit: pygit2.Commit) -> bool:
    return _is_bot(_author(commit))
