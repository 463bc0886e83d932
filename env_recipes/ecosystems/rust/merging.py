"""Join one version of a Rust file's code with another's tests."""

import re
from collections.abc import Iterator

from env_recipes.ecosystems.rust.imports import lost, with_lost_imports
from env_recipes.ecosystems.rust.source import Block, Item, Source, read

_NOT_IN_TESTS = re.compile(rb"#\[\s*cfg\s*\(\s*not\s*\(\s*test\s*\)\s*\)\s*\]")


class RustSource:
    """Items under `#[cfg(test)]` or `#[test]` are the tests."""

    holds_settings = False

    def parts(self, data: bytes) -> tuple[object, object]:
        source = read(data)
        return source.code(), [(len(place), source.text(item)) for place, item in source.tests(source.top)]

    def combine(self, code_from: bytes, tests_from: bytes) -> bytes:
        code, tests = read(code_from), read(tests_from)
        trusted = {(place, item.header) for place, item in tests.tests(tests.top)}
        edits = [
            (
                _space_before(code_from, item.start),
                item.end,
                b"" if (place, item.header) in trusted else _stand_in(code, item),
            )
            for place, item in code.tests(code.top)
        ]
        edits += [(offset, offset, text) for offset, text in _insertions(code, code.top, tests, tests.top)]
        pieces, done = [], 0
        for start, end, text in sorted(edits, key=lambda edit: edit[:2]):
            pieces += [code_from[done:start], text]
            done = max(done, end)
        return b"".join(pieces) + code_from[done:]


def _stand_in(code: Source, dropped: Item) -> bytes:
    """Where the code has one form for tests and another for real use, the tests get the real one."""
    twins = (code.text(item) for item in code.top.items if item.header == dropped.header and not item.is_test)
    real = next(filter(_NOT_IN_TESTS.search, twins), None) if dropped in code.top.items else None
    return b"\n" + _NOT_IN_TESTS.sub(b"#[cfg(test)]", real, count=1) if real else b""


def _space_before(data: bytes, offset: int) -> int:
    """Where the blank space before `offset` starts, short of the line end that closes a comment."""
    before = data[:offset].rstrip()
    if b"//" in before.rpartition(b"\n")[2] and b"\n" in data[len(before) : offset]:
        return data.index(b"\n", len(before)) + 1
    return len(before)


def _insertions(code: Source, into: Block, tests: Source, block: Block) -> Iterator[tuple[int, bytes]]:
    """Each test goes before the code that it came before: a macro must be defined before its use."""
    own = [item for item in into.items if not item.is_test and item.header]
    starts = {item.header: item.start for item in reversed(own)}
    bodies = {item.header: item.body for item in reversed(own) if item.body}
    for index, item in enumerate(block.items):
        if item.body and item.header in bodies:
            yield from _insertions(code, bodies[item.header], tests, item.body)
        elif text := _tests_alone(tests, item):
            if item.is_test and item.header.startswith(b"mod "):
                text = with_lost_imports(text, lost(code, into, tests, block))
            later = (
                starts[each.header]
                for each in block.items[index:]
                if each.header in starts and not each.is_test
            )
            offset = _space_before(code.data, next(later, into.end))
            yield offset, b"\n\n" + text + (b"" if code.data[offset : offset + 1].isspace() else b"\n")


def _tests_alone(source: Source, item: Item) -> bytes:
    """Tests whose module or `impl` the code lacks get one that exists only in tests."""
    if item.is_test:
        return source.text(item)
    inner = (
        b"\n".join(filter(None, (_tests_alone(source, each) for each in item.body.items)))
        if item.body
        else b""
    )
    return b"#[cfg(test)]\n%s {\n%s\n}" % (item.header, inner) if inner else b""
