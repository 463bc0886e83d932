"""Dependencies that come from git or an address, and not from a registry: find them, and leave them out."""

import json
import re
from collections.abc import Collection, Iterator, Mapping
from functools import lru_cache
from typing import Any

import yaml

from env_recipes.ecosystems.javascript.packages import KINDS, LOCKS

_TABLES = (*KINDS, "requires", "specifiers", "overrides", "resolutions")
_FORGES = {"github": "github.com", "gitlab": "gitlab.com", "bitbucket": "bitbucket.org"}
_SHORT = re.compile(rf"(?:({'|'.join(_FORGES)}):)?(\w[\w.-]*/[\w.-]+)")
_ADDRESS = re.compile(
    r"(?:(?:git\+\w+|git|ssh|https?)://(?:[^@/]+@)?|git@|(?=github\.com/))([\w.-]+)(?::\d+(?=/))?[:/](.+)"
)
# A line in one of the tables of Yarn 1's lock, which is not YAML.
_YARN_LINE = re.compile(r'^    "?([^\s"]+)"? "?([^"\r\n]+)"?\r?\n', re.MULTILINE)


def place_of(wanted: object) -> str:
    """As `host/path`, however it is spelled. Empty for a version, a tag or a folder."""
    if isinstance(wanted, dict):  # An entry of a lock.
        wanted = wanted.get("specifier") or wanted.get("version")
    text = re.split(r"[#?(]", str(wanted))[0].removesuffix(".git")
    if short := _SHORT.fullmatch(text):
        return f"{_FORGES[short[1] or 'github']}/{short[2]}"
    address = _ADDRESS.fullmatch(text)
    if not address:
        return ""
    if address[1] in ("github.com", "codeload.github.com"):
        return "/".join(["github.com", *address[2].split("/")[:2]])
    return f"{address[1]}/{address[2]}"


def host_of(place: str) -> str:
    return place.partition("/")[0]


def places(files: Mapping[str, str]) -> dict[str, str]:
    """By name, for the manifests and the lock among these files."""
    return dict(pair for path, text in files.items() for pair in _places_in(path, text))


@lru_cache(maxsize=64)  # Each repair asks, and a large lock takes seconds to read.
def _places_in(path: str, text: str) -> tuple[tuple[str, str], ...]:
    if _is_yarn_1(path, text):
        wanted = _YARN_LINE.findall(text)
    else:
        wanted = [pair for table in _tables(_read(path, text)) for pair in table.items()]
    return tuple((str(name), place) for name, value in wanted if (place := place_of(value)))


def at(found: Mapping[str, str], unreachable: Collection[str]) -> dict[str, str]:
    """Those at one of these places or hosts."""
    return {name: place for name, place in found.items() if {place, host_of(place)} & set(unreachable)}


def without(files: Mapping[str, str], left_out: Mapping[str, str]) -> dict[str, str]:
    """Everything else stays as it was locked, a registry's release of the same name included."""
    return {path: _without(path, text, left_out) for path, text in files.items()}


def _without(path: str, text: str, left_out: Mapping[str, str]) -> str:
    def is_left_out(name: str, wanted: object) -> bool:
        return name in left_out and bool(place_of(wanted))

    if _is_yarn_1(path, text):
        return _YARN_LINE.sub(lambda line: "" if is_left_out(line[1], line[2]) else line[0], text)
    document = _read(path, text)
    if not isinstance(document, dict):
        return text
    for table in _tables(document):
        for name in [name for name, wanted in table.items() if is_left_out(name, wanted)]:
            del table[name]
    if not path.endswith(".json"):
        return yaml.safe_dump(document, sort_keys=False)
    for folder, entry in list(document.get("packages", {}).items()) if path in LOCKS else ():
        if left_out.get(folder.rpartition("node_modules/")[2]) == place_of(entry.get("resolved")):
            del document["packages"][folder]
    return json.dumps(document, indent=2) + "\n"


def _is_yarn_1(path: str, text: str) -> bool:
    return path == "yarn.lock" and "__metadata:" not in text


def _read(path: str, text: str) -> Any:
    if path not in LOCKS and not path.endswith("package.json"):
        return None
    try:
        return json.loads(text) if path.endswith(".json") else yaml.safe_load(text)
    except (ValueError, yaml.YAMLError):
        return None


def _tables(document: object) -> Iterator[dict[str, Any]]:
    for key, value in document.items() if isinstance(document, dict) else ():
        if key in _TABLES and isinstance(value, dict):
            yield value
        yield from _tables(value)
