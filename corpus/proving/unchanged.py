"""Tell, in any language, whether a fix leaves the text of a test as it was."""

import re
from itertools import takewhile

from corpus.proof import test_name


def is_unchanged(test: str, old: bytes, new: bytes) -> bool:
    """`old` and `new` are its file. It counts as changed if its name cannot be found there."""
    before, after = (data.decode(errors="replace").splitlines() for data in (old, new))
    name = test_name(test)
    # An id begins with the names of the classes or groups around the test.
    for ending in (name[word.start() :] for word in re.finditer(r"\w+", name)):
        if blocks := _blocks(before, ending):
            return blocks == _blocks(after, ending)
    return False


def _blocks(lines: list[str], name: str) -> list[list[str]]:
    """Each line that holds the name, with the lines that are indented under it."""
    named = re.compile(rf"(?<!\w){re.escape(name)}(?!\w)")
    lines = [line for line in lines if line.strip()]
    return [[line, *_under(line, lines[at + 1 :])] for at, line in enumerate(lines) if named.search(line)]


def _under(first: str, later: list[str]) -> list[str]:
    indent = first[: -len(first.lstrip())]
    inside = tuple(indent + start for start in (" ", "\t", "{", ")"))
    return list(takewhile(lambda line: line.startswith(inside), later))
