"""Name a git or URL dependency that could not be fetched, in every failure that follows from it."""

import re
from collections.abc import Iterable, Sequence

from packaging.requirements import Requirement

from env_recipes.ecosystems.python.requirements import UNNAMED, name_of
from env_recipes.network import URL_CREDENTIALS

_NOT_FETCHED = re.compile(
    r"Git operation failed|Failed to fetch|Failed to download `|HTTP status|Request failed"
    r"|Distribution not found at|Git executable not found|error sending request"
)
_NAMED = re.compile(r"Failed to [\w ]+`([\w.-]+) @\s+([^`\s]+)`")
_NOTE = re.compile(r"^The dependency (\S+) could not be fetched from (\S+)\.$", re.MULTILINE)


def _address(url: str) -> str:
    """Without the login, the commit and the folder."""
    plain = URL_CREDENTIALS.sub("", url).removeprefix("git+").partition("#")[0]
    return re.sub(r"(://[^/]*/[^@]*)@.*", r"\1", plain)


def blamed(log: str, wanted: Iterable[str]) -> list[str]:
    """`NAME URL` for each that uv's log says it could not fetch."""
    if not _NOT_FETCHED.search(log):
        return []
    if named := _NAMED.findall(log):
        return [f"{name_of(name)} {_address(url)}" for name, url in named[:1]]
    urls = ((name_of(line), Requirement(line).url) for line in wanted)
    joined = re.sub(r"[\s│]+", "", log)  # uv wraps its lines.
    return [
        f"{name.removeprefix(UNNAMED)} {_address(url)}"
        for name, url in urls
        if url and _address(url).rpartition("://")[2].rpartition("@")[2] in joined
    ]


def notes(dependencies: Sequence[str]) -> str:
    pairs = (dependency.partition(" ") for dependency in dependencies)
    return "".join(f"\nThe dependency {name} could not be fetched from {url}.\n" for name, _, url in pairs)


def noted(log: str) -> list[str]:
    return [" ".join(pair) for pair in _NOTE.findall(log)]
