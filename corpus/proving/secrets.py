"""Find what looks like a secret in a tree, before any model is shown it."""

import re
from collections.abc import Iterable
from functools import lru_cache

from pydantic import BaseModel, ConfigDict, Field

from corpus.task import Task
from env_recipes.patterns import Patterns
from mining.files import SUBMODULE, printable
from mining.tree import Tree

_LARGEST_FILE = 1_000_000
_MOST_LISTED = 50
# Each pattern starts with a literal, which makes it quick; one pattern for them all would not be.
_SIGNS = {
    "a private key": rb"-----BEGIN [A-Z ]{0,20}PRIVATE KEY[A-Z ]{0,8}-----[^-]{64}",
    "an AWS key": rb"A[KS]IA(?![A-Z0-9]{9}EXAMPLE)[A-Z0-9]{16}\b",
    "a GitHub token": rb"gh[opsur]_[A-Za-z0-9]{36}",
    "a GitHub access token": rb"github_pat_\w{60}",
    "a GitLab token": rb"glpat-[\w-]{20}",
    "a Slack token": rb"xox[abpr]-\d{9,}-[\w-]{10}",
    "a Google key": rb"AIza[\w-]{35}\b",
    "a model provider's key": rb"sk-(?:ant-|proj-)[\w-]{40}",
    "a Stripe key": rb"k_live_[A-Za-z0-9]{24}",
    "a password in a URL": rb"://[\w.-]{1,64}:(?=[^@\s]{0,64}\d)[\w!%+=-]{12,64}@(?!localhost|127\.|example\.)\w+\.\w",
}
_PATTERNS = {what: re.compile(sign) for what, sign in _SIGNS.items()}
_SETTINGS_FILE = re.compile(
    r"(^|/)(\.env(?!.*(example|sample|template|dist))[\w.-]*|\.npmrc|\.pypirc|\.netrc)$"
)
_ASSIGNED = re.compile(
    rb"(?im)^[^#\n]{0,200}(secret|token|passw(or)?d|api_?key)\w{0,40} *[= ] *[\"']?[^\s$\"']{8}"
)


class SecretSettings(BaseModel):
    """The `[secrets]` table of fixmill.toml."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    hide: Patterns = Field(default=(), description="Patterns of files to leave out of every checkout.")


def likely_secrets(tree: Tree) -> dict[str, str]:
    """What each such file seems to hold. The secrets themselves are never kept."""
    found: dict[str, str] = {}
    for path, entry in tree.entries.items():
        if entry.mode != SUBMODULE and len(found) < _MOST_LISTED:
            memo = _memo(entry.blob, bool(_SETTINGS_FILE.search(path)))
            if not memo:
                memo.append(_what(path, tree.get(path, b"")) if tree.size(path) <= _LARGEST_FILE else None)
            if memo[0]:
                found[printable(path)] = memo[0]
    return found


def secrets_notice(tasks: Iterable[Task]) -> str | None:
    found = {path: what for task in tasks if task.proof for path, what in task.proof.likely_secrets.items()}
    if not found:
        return None
    lines = [f"  {path}: {what}" for path, what in sorted(found.items())]
    more = [f"  and {len(lines) - 10} more"] if len(lines) > 10 else []
    remedy = "To keep files from agents, list them as `hide` under [secrets] in fixmill.toml."
    return "\n".join(["Agents and their models can read these likely secrets:", *lines[:10], *more, remedy])


@lru_cache(maxsize=200_000)
def _memo(blob: str, is_settings: bool) -> list[str | None]:
    """Neighbouring commits share nearly all their files, so each is read once."""
    return []


def _what(path: str, data: bytes) -> str | None:
    if _SETTINGS_FILE.search(path) and _ASSIGNED.search(data):
        return "a password or token"
    return next((what for what, pattern in _PATTERNS.items() if pattern.search(data)), None)
