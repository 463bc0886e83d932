"""Split a Rust source file into its code and its tests, item by item.

tree-sitter-rust 0.24 is not used, because it rejects valid code such as `try!(x)`, `safe fn` in an extern
block and some macros' tokens. A right submission would then fail as unreadable.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

_TOKEN = re.compile(
    rb"""//[^\n]*|/\*
    |[bc]?r(?P<fence>\#*)".*?"(?P=fence)
    |[bc]?"(?:[^"\\]+|\\.)*+"
    |b?'(?:\\.[^']*|[^'\\\x80-\xff]|[\xc0-\xff][\x80-\xbf]+)'
    |[\w\x80-\xff]+|\S""",
    re.VERBOSE | re.DOTALL,
)
_COMMENT_EDGE = re.compile(rb"/\*|\*/")
_DOC_COMMENT = re.compile(rb"//(/(?!/)|!)|/\*(\*(?![*/])|!)")
_PREAMBLE = re.compile(rb"(\xef\xbb\xbf)?(#!(?!\s*\[)[^\n]*)?")
_CLOSERS = {b"(": b")", b"[": b"]", b"{": b"}"}
_TEST_ATTRIBUTE = re.compile(rb"\[ (\w+ : : )*(test|rstest|test_case|bench|quickcheck|proptest) [(\]]")
_ONLY_IN_TESTS = re.compile(rb"\[ cfg \( (test (, )?\)|all \( ((?:[^()]|\([^()]*\))*, )?test [,)])")
_VISIBILITY = re.compile(rb"^pub (\( [^()]* \) )?")
_HOLDS_ITEMS = re.compile(rb"(unsafe )?(mod|impl) ")
_ENDS_AT_SEMICOLON = re.compile(rb"(use|type|static|const (mut )?\w+ :) ")


class _Token(NamedTuple):
    text: bytes
    start: int
    end: int


@dataclass(frozen=True)
class Item:
    start: int
    end: int
    header: bytes
    """What names it: `fn add`, `impl Sum`, `mod inner`."""
    is_test: bool
    first: int
    last: int
    """Of its tokens."""
    body: "Block | None"


@dataclass(frozen=True)
class Block:
    """The items of a file, of a module written in place or of an `impl`."""

    items: tuple[Item, ...]
    end: int


def _tokens(data: bytes) -> Iterator[_Token]:
    """Doc comments count: macros read them."""
    position = _PREAMBLE.match(data).end()  # type: ignore[union-attr]
    while match := _TOKEN.search(data, position):
        position = match.end()
        depth = int(match[0] == b"/*")
        while depth:
            if not (edge := _COMMENT_EDGE.search(data, position)):
                raise ValueError("a comment is not closed")
            position, depth = edge.end(), depth + (1 if edge[0] == b"/*" else -1)
        text = data[match.start() : position]
        if not text.startswith((b"//", b"/*")) or _DOC_COMMENT.match(text):
            yield _Token(text, match.start(), position)


class Source:
    """Raises ValueError if a bracket, comment or attribute is left open."""

    def __init__(self, data: bytes) -> None:
        self.data = data
        self._tokens = list(_tokens(data))
        self._words = [token.text for token in self._tokens]
        self._closing = self._match_brackets()
        try:
            self.top = self._block(0, len(self._tokens), len(data))
        except RecursionError as error:
            raise ValueError("its modules are nested too deep") from error

    def _match_brackets(self) -> dict[int, int]:
        closing, opened = {}, []
        for index, word in enumerate(self._words):
            if word in _CLOSERS:
                opened.append(index)
            elif word in (b")", b"]", b"}"):
                if not opened or _CLOSERS[self._words[opened[-1]]] != word:
                    raise ValueError("its brackets do not match")
                closing[opened.pop()] = index
        if opened:
            raise ValueError("a bracket is not closed")
        return closing

    def _phrase(self, first: int, last: int) -> bytes:
        return b" ".join(self._words[first : last + 1]) + b" "

    def _block(self, index: int, stop: int, end: int) -> Block:
        items = []
        while index < stop:
            item = self._item(index, stop)
            items.append(item)
            index = item.last + 1
        return Block(tuple(items), end)

    def _item(self, first: int, stop: int) -> Item:
        words, index, is_test = self._words, first, False
        header, body = b"", None
        if words[first].startswith((b"//!", b"/*!")):
            last = first
        elif words[first : first + 3] == [b"#", b"!", b"["]:
            last = self._closing[first + 2]
            if _ONLY_IN_TESTS.match(self._phrase(first + 2, last)):  # It covers all that follows.
                last, is_test = stop - 1, True
        else:
            while index < stop and (
                words[index][:2] in (b"//", b"/*") or words[index : index + 2] == [b"#", b"["]
            ):
                if words[index] == b"#":
                    attribute = self._phrase(index + 1, self._closing[index + 1])
                    is_test |= bool(_TEST_ATTRIBUTE.match(attribute) or _ONLY_IN_TESTS.match(attribute))
                    index = self._closing[index + 1]
                index += 1
            if index >= stop:  # It would fall on whatever test was put after it.
                raise ValueError("an attribute has no item")
            opening, last = self._extent(index, stop)
            header = _VISIBILITY.sub(b"", self._phrase(index, opening - 1))
            if _HOLDS_ITEMS.match(header) and words[opening] == b"{" and not is_test:
                body = self._block(opening + 1, last, self._tokens[last].start)
                header = self.data[self._tokens[index].start : self._tokens[opening].start].strip()
            else:
                header = re.split(rb" [(=]", header)[0]
        return Item(self._tokens[first].start, self._tokens[last].end, header, is_test, first, last, body)

    def _extent(self, index: int, stop: int) -> tuple[int, int]:
        """Where an item's body opens, and its last token."""
        has_no_body = _ENDS_AT_SEMICOLON.match(
            _VISIBILITY.sub(b"", self._phrase(index, min(index + 12, stop - 1)))
        )
        while index < stop:
            word, last = self._words[index], self._closing.get(index, index)
            # Braces before `>` or `,` hold a constant among generic arguments.
            if word == b";" or (
                word == b"{" and not has_no_body and self._words[last + 1 : last + 2] not in ([b">"], [b","])
            ):
                return index, last
            index = last + 1
        return stop - 1, stop - 1  # A file that is included as an expression ends with no `;`.

    def text(self, item: Item) -> bytes:
        return self.data[item.start : item.end]

    def words(self, item: Item) -> list[bytes]:
        return self._words[item.first : item.last + 1]

    def tests(self, block: Block, place: tuple[bytes, ...] = ()) -> Iterator[tuple[tuple[bytes, ...], Item]]:
        """Each test item, with the headers of the items around it."""
        for item in block.items:
            if item.is_test:
                yield place, item
            elif item.body:
                yield from self.tests(item.body, (*place, item.header))

    def code(self) -> list[bytes]:
        words = list(self._words)
        for _, item in reversed(list(self.tests(self.top))):
            del words[item.first : item.last + 1]
        return words


read = lru_cache(maxsize=16)(Source)
