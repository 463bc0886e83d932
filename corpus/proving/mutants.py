"""Wrong forms of a fix: with one hunk left out, or with one small change to a line that it adds."""

import random
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from difflib import SequenceMatcher

from env_recipes.languages import language_of
from mining.files import EXECUTABLE, REGULAR, Changes, File
from mining.tree import Tree

_SWAPS = (
    *((" == ", " != "), (" != ", " == "), (" === ", " !== "), (" !== ", " === ")),
    *((" < ", " >= "), (" > ", " <= "), (" <= ", " > "), (" >= ", " < ")),
    *((" and ", " or "), (" or ", " and "), (" && ", " || "), (" || ", " && ")),
    *((" + ", " - "), (" - ", " + "), (" += ", " -= "), (" is not ", " is "), (" is None", " is not None")),
    *(("not ", ""), ("True", "False"), ("False", "True"), ("true", "false"), ("false", "true")),
    *(("min(", "max("), ("max(", "min("), ("any(", "all("), ("all(", "any("), ("continue", "break")),
    *(("0", "1"), ("1", "2")),
)
_SWAPS_THAT_COMPILE = (
    *((" == ", " != "), (" != ", " == "), (" === ", " !== "), (" !== ", " === "), (" && ", " || ")),
    *((" <= ", " > "), (" >= ", " < "), (" and ", " or "), ("if not ", "if "), (" * ", " - ")),
)
_NOT_CODE = re.compile(r"\"(?:[^\"\\]|\\.)*\"|'(?:[^'\\]|\\.)*'|`[^`]*`|(?:^|\s)(?:#|//|/\*).*|^\s*\*.*")
_LARGEST_FILE = 1_000_000


@dataclass(frozen=True)
class Mutant:
    path: str
    line: int
    change: str
    file: File | None


def mutants(base: Tree, gold: Changes, code_files: tuple[str, ...], most: int) -> list[Mutant]:
    """The same ones each time. Those that change only comments or layout are left out."""
    partial: list[Mutant] = []
    changed: list[Mutant] = []
    for path in code_files:
        old, new = base.file(path), gold[path]
        if new and _is_text(new):
            source = _Source(path, old, new)
            partial += filter(source.differs, source.without_each_hunk())
            changed += filter(source.differs, source.with_each_swap())
    # Leaving out the only hunk gives the empty submission, which is known to fail.
    partial = partial if len(partial) > 1 else []
    chance = random.Random(0)
    kept = chance.sample(partial, min(len(partial), max(most // 2, most - len(changed))))
    return kept + chance.sample(changed, min(len(changed), most - len(kept)))


def halves(base: Tree, gold: Changes, code_files: tuple[str, ...]) -> list[Changes]:
    """The fix with only the first half of its hunks of code, and with only the second. None of one hunk."""
    sources = {
        path: _Source(path, base.file(path), new)
        for path in code_files
        if (new := gold[path]) and _is_text(new)
    }
    hunks = [(path, hunk) for path, source in sources.items() for hunk in source.hunks]
    middle = len(hunks) // 2
    return [
        {
            **gold,
            **{
                path: source.without([hunk for at, hunk in left_out if at == path])
                for path, source in sources.items()
            },
        }
        for left_out in ((hunks[middle:], hunks[:middle]) if middle else ())
    ]


def broken(path: str, old: File | None, new: File) -> File | None:
    """With a change to the logic of every line that has some, apart from those that the fix adds."""
    return _Source(path, old, new).with_every_swap() if _is_text(new) else None


def _is_text(file: File) -> bool:
    return file.mode in (REGULAR, EXECUTABLE) and len(file.data) < _LARGEST_FILE and b"\0" not in file.data


def _swapped(line: str, swaps: Iterable[tuple[str, str]]) -> Iterator[str]:
    code = _NOT_CODE.sub(lambda match: "\0" * len(match[0]), line)
    for old, new in swaps:
        edges = (r"(?<![\w.])" if old[0].isalnum() else "", r"(?![\w.])" if old[-1].isalnum() else "")
        if match := re.search(re.escape(old).join(edges), code):
            yield line[: match.start()] + new + line[match.end() :]


def _joined(lines: list[str]) -> bytes:
    return "".join(lines).encode(errors="surrogateescape")


def _lines(file: File | None) -> list[str]:
    return (
        [line.decode(errors="surrogateescape") for line in file.data.splitlines(keepends=True)]
        if file
        else []
    )


class _Source:
    def __init__(self, path: str, old: File | None, new: File) -> None:
        self._path, self._file, self._old, self._new = path, new, _lines(old), _lines(new)
        opcodes = (
            [] if old == new else SequenceMatcher(None, self._old, self._new, autojunk=False).get_opcodes()
        )
        self.hunks = [opcode[1:] for opcode in opcodes if opcode[0] != "equal"]
        self._meaning = _meaning(path, new)

    def differs(self, mutant: Mutant) -> bool:
        return mutant.file is not None and _meaning(self._path, mutant.file) not in (None, self._meaning)

    def without_each_hunk(self) -> Iterator[Mutant]:
        for old_start, old_end, start, end in self.hunks:
            first = next(
                (
                    line.strip()
                    for line in self._new[start:end] + self._old[old_start:old_end]
                    if line.strip()
                ),
                "",
            )
            yield self._mutant(
                start, end, self._old[old_start:old_end], f"without the hunk at `{first[:80]}`"
            )

    def with_each_swap(self) -> Iterator[Mutant]:
        for index in (index for _, _, start, end in self.hunks for index in range(start, end)):
            for swapped in _swapped(self._new[index], _SWAPS):
                yield self._mutant(index, index + 1, [swapped], f"as `{swapped.strip()[:100]}`")

    def with_every_swap(self) -> File | None:
        added = {index for _, _, start, end in self.hunks for index in range(start, end)}
        lines = [
            line if index in added else next(_swapped(line, _SWAPS_THAT_COMPILE), line)
            for index, line in enumerate(self._new)
        ]
        return replace(self._file, data=_joined(lines)) if lines != self._new else None

    def without(self, hunks: Sequence[tuple[int, int, int, int]]) -> File | None:
        """None for a new file of which nothing is left."""
        lines = list(self._new)
        for old_start, old_end, start, end in reversed(hunks):
            lines[start:end] = self._old[old_start:old_end]
        return replace(self._file, data=_joined(lines)) if lines or not hunks else None

    def _mutant(self, start: int, end: int, lines: list[str], change: str) -> Mutant:
        data = _joined(self._new[:start] + lines + self._new[end:])
        return Mutant(
            self._path, start + 1, change.encode(errors="replace").decode(), replace(self._file, data=data)
        )


def _meaning(path: str, file: File) -> str | None:
    return language_of(path).reader.meaning(file.data.decode(errors="replace"), path)
