"""Front matter: TOML, or the flat part of YAML (text and lists of text).

A YAML parser would refuse `title: Crash: on start`, and cut `title: Fix #12` at the hash. People write both.
"""

import json
import re
import tomllib
from contextlib import suppress
from pathlib import Path
from typing import Any

from mining.errors import BadSource

_OPENING = re.compile(r"(---|\+\+\+)[ \t]*\n(?=[\w\"#-])")
_YAML_KEY = re.compile(r"(\w[\w -]{0,80}):(?:\s+|$)")


def split_front_matter(text: str, path: Path) -> tuple[dict[str, Any], str]:
    """The fields, and the text after them."""
    opening = _OPENING.match(text)
    if not opening:
        return {}, text
    fence, rest = opening[1], text[opening.end() :]
    closing = re.search(rf"^(?:{re.escape(fence)}|\.\.\.)[ \t]*$", rest, re.M)
    if not closing:
        if fence == "---" and not _YAML_KEY.match(rest):
            return {}, text
        raise BadSource(f"{path}, line 1: the front matter is never closed. End it with a line of {fence}.")
    matter, body = rest[: closing.start()], rest[closing.end() :]
    if fence == "+++":
        return _toml(matter, path), body
    fields = _yaml(matter)
    # Without any field, the dashes were horizontal rules.
    return (fields, body) if fields or not matter.strip() else ({}, text)


def _toml(matter: str, path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(f"\n{matter}")  # The blank line stands for the fence, to keep line numbers true.
    except tomllib.TOMLDecodeError as error:
        raise BadSource(f"{path}: the front matter is not valid TOML: {error}. Correct it.") from None


def _yaml(matter: str) -> dict[str, Any]:
    lines_by_key: dict[str, list[str]] = {}
    lines: list[str] = []
    for line in matter.split("\n"):
        if key := _YAML_KEY.match(line):
            lines = lines_by_key[key[1]] = [line[key.end() :].strip()]
        elif line.strip() and not line.startswith("#"):
            lines.append(line.strip())
    return {key: _value(first, rest) for key, (first, *rest) in lines_by_key.items()}


def _value(first: str, rest: list[str]) -> str | list[str]:
    if not first and rest and all(line.startswith("- ") for line in rest):
        return [_scalar(line[2:]) for line in rest]
    if first.rstrip("+-") in ("|", ">"):
        return ("\n" if first.startswith("|") else " ").join(rest)
    text = " ".join([first, *rest]).strip()
    if text.startswith("[") and text.endswith("]") and text.count("[") == 1:
        return [_scalar(item) for item in text[1:-1].split(",")]
    return _scalar(text)


def _scalar(text: str) -> str:
    text = text.strip()
    if len(text) > 1 and text[0] == text[-1] == '"':
        with suppress(ValueError):
            return str(json.loads(text))
    if len(text) > 1 and text[0] == text[-1] == "'":
        return text[1:-1].replace("''", "'")
    return text
