"""Find names and exact messages that the hidden tests use and only the fix introduces."""

import posixpath
import re
from collections.abc import Iterator
from difflib import SequenceMatcher

from corpus.rules import is_manifest, is_source
from corpus.statements.screens.change import Change, Source, mentions
from env_recipes.source_readers import Definition
from mining.reason import Reason

_NAME_LIKE = re.compile(r"-{1,2}[A-Za-z][\w-]*|[A-Za-z][\w.-]{2,}")
_WORD = re.compile(r"[^\W\d_]{2,}")
_PLACEHOLDER = re.compile(r"\$?\{[^{}]*\}|%(?:\(\w+\))?[-+#0-9.]*[a-z]")
_LACKING = (
    r"(no attribute|the attribute|import name|argument|undefined:?|symbol:\s+\w+"
    r"|cannot find [\w ,]+|undeclared type)"
)
_FEWEST_WORDS = 2
_MOST_STRINGS = 400


def coupling(change: Change, statement: str) -> tuple[list[str], list[Reason]]:
    """Lines for the statement's interface section, and what no reader of it could guess."""
    used = "\n".join(
        source.added[line] for source in change.tests for line in sorted(change.tested_lines(source))
    )
    interface, findings = [], []
    for source in change.code:
        for definition, needed in _needed_definitions(change, source, used):
            if definition.is_public:
                interface.append(f"`{definition.signature}` in `{source.path}`")
            elif not mentions(statement, needed):
                findings.append(Reason("private_name", f"the tests use {needed}, a private name of the fix"))
        module = posixpath.splitext(posixpath.basename(source.path))[0]
        if source.new and not source.old and mentions(used, module) and module in change.failures:
            interface.append(f"the new file `{source.path}`")

    code = [source for source in change.code if not is_manifest(source.path)]
    written = [text for source in code for text in _strings(source, set(source.added))]
    expected = [text for source in change.tests for text in _strings(source, change.tested_lines(source))]
    written, expected = (list(dict.fromkeys(texts))[:_MOST_STRINGS] for texts in (written, expected))
    unguessable = []
    for word in _needed_words(change, written, expected):
        if word.startswith("-") or _is_refused(word, change.failures):
            interface.append(f"the {'option' if word.startswith('-') else 'name'} `{word}`")
        elif not mentions("\n".join([statement, *interface]).lower(), word.lower()):
            unguessable.append(word)
    for text in (*_needed_messages(change, written, expected, statement), *unguessable):
        findings.append(Reason("exact_message", f"the tests expect the fix's own wording: {text[:120]!r}"))
    return list(dict.fromkeys(interface)), list(dict.fromkeys(findings))[:5]


def _strings(source: Source, lines: set[int]) -> list[str]:
    """In a file that is not code, such as a template, each line is one."""
    if is_source(source.path):
        return source.reader.strings(source.new, lines)
    return [source.added[line] for line in sorted(lines)]


def _needed_definitions(change: Change, source: Source, used: str) -> Iterator[tuple[Definition, str]]:
    """Each new or widened definition that the tests need, with the name that they need."""
    before, needed = source.reader.definitions(source.old, source.path), set[str]()
    for qualified, definition in source.reader.definitions(source.new, source.path).items():
        name, old = definition.name, before.get(qualified)
        if old is None and mentions(used, name):
            # A name in use elsewhere is news only where its absence is why a test fails.
            in_new_class = qualified.rpartition(".")[0] in needed and definition.is_public
            if in_new_class or not mentions(change.known, name) or _is_missed(name, change.failures):
                needed.add(qualified)
                yield definition, name
        elif old:
            for parameter in sorted(definition.parameters - old.parameters):
                is_passed = re.search(rf"(?<![\w.]){parameter}=|[\"']{parameter}[\"']", used)
                is_called = mentions(used, name)
                too_many = re.search(rf"{qualified.rpartition('.')[2]}\(\) takes", change.failures)
                if (is_called and (is_passed or too_many)) or (
                    is_passed and definition.is_public and _is_missed(parameter, change.failures)
                ):
                    yield definition, parameter


def _is_missed(name: str, failures: str) -> bool:
    return bool(
        re.search(
            rf"{_LACKING} ['`]?(\w+\.)?{name}\b|\b{name}'? (is not (a function|defined)|undefined)", failures
        )
    )


def _whole(word: str) -> str:
    return rf"(?<![\w-]){re.escape(word)}(?![\w-])"


def _is_refused(word: str, failures: str) -> bool:
    """Whether the tests hand it to the code, as a command or a key, rather than expect it back."""
    return bool(
        re.search(rf"(?i)((no such|unknown|unrecognized) \w+|KeyError):? ['\"]?{_whole(word)}", failures)
    )


def _needed_words(change: Change, written: list[str], expected: list[str]) -> Iterator[str]:
    tested = "\n".join(expected)
    for text in written:
        for word in filter(_NAME_LIKE.fullmatch, text.split("/") if text.startswith("-") else [text]):
            is_used = re.search(_whole(word), tested) if word.startswith("--") else word in expected
            if is_used and (_is_refused(word, change.failures) or not re.search(_whole(word), change.known)):
                yield word


def _needed_messages(
    change: Change, written: list[str], expected: list[str], statement: str
) -> Iterator[str]:
    plain = [" ".join(re.sub(r"\\(\W)", r"\1", text).split())[:5000] for text in expected]
    pieces = {" ".join(piece.split()) for text in written for piece in _PLACEHOLDER.split(text)}
    for piece in sorted(piece for piece in pieces if not _NAME_LIKE.fullmatch(piece)):
        shared = max((_shared_wording(piece, text) for text in plain), key=len, default="")
        if (
            shared
            and _words(shared).lower() not in _words(statement).lower()
            and not _is_in_use(change, shared)
        ):
            yield shared


def _shared_wording(piece: str, text: str) -> str:
    words = _WORD.findall(piece)
    if len(words) < _FEWEST_WORDS:  # One word counts only with its punctuation, as in `NULLIF(`.
        return piece if piece in text and any(len(word) > 3 for word in words) else ""
    if not any(word in text for word in words):
        return ""
    match = SequenceMatcher(None, piece, text, autojunk=False).find_longest_match()
    shared = piece[match.a : match.a + match.size].strip()
    count = len(_WORD.findall(shared))
    return (
        shared
        if count >= 4 or (count >= _FEWEST_WORDS and len(shared) >= 0.6 * min(len(piece), len(text)))
        else ""
    )


def _is_in_use(change: Change, wording: str) -> bool:
    """Whether the code or tests already say it. That a comment or a page happens to is no help."""
    wanted = _words(wording).strip()
    longest = max(wanted.split(), key=len)
    for source in change.before:
        may_say_it = longest in source.new and wanted in _words(source.new)
        if may_say_it and wanted in _words(source.reader.wording(source.new)):
            return True
    return False


def _words(text: str) -> str:
    """Quotes and line breaks fall away, so that a message is found however its source wraps it."""
    return " ".join(re.findall(r"[^\W_]+", re.sub(r"\\n|\b[rf](?=[\"'])", " ", text)))
