"""Wrong forms of a fix: with one hunk left out, or with one small change to a line that it adds."""

import random
import re
from collections.abc import Iterator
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
        if (
            new
            and new.mode in (REGULAR, EXECUTABLE)
            and len(new.data) < _LARGEST_FILE
            and b"\0" not in new.data
        ):
            source = _Source(path, old, new)
            partial += filter(source.differs, source.without_each_hunk())
            changed += filter(source.differs, source.with_each_swap())
    # Leaving out the only hunk gives the empty submission, which is known to fail.
    partial = partial if len(partial) > 1 else []
    chance = random.Random(0)
    kept = chance.sample(partial, min(len(partial), max(most // 2, most - len(changed))))
    return kept + chance.sample(changed, min(len(changed), most - len(kept)))


def _lines(file: File | None) -> list[str]:
    return (
        [line.decode(errors="surrogateescape") for line in file.data.splitlines(keepends=True)]
        if file
        else []
    )


class _Source:
    def __init__(self, path: str, old: File | None, new: File) -> None:
        self._path, self._file, self._old, self._new = path, new, _lines(old), _lines(new)
        opcodes = SequenceMatcher(None, self._old, self._new, autojunk=False).get_opcodes()
        self._hunks = [opcode[1:] for opcode in opcodes if opcode[0] != "equal"]
        self._meaning = _meaning(path, new)

    def differs(self, mutant: Mutant) -> bool:
        return mutant.file is not None and _meaning(self._path, mutant.file) not in (None, self._meaning)

    def without_each_hunk(self) -> Iterator[Mutant]:
        for old_start, old_end, start, end in self._hunks:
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
        for index in (index for _, _, start, end in self._hunks for index in range(start, end)):
            line = self._new[index]
            code = _NOT_CODE.sub(lambda match: "\0" * len(match[0]), line)
            for old, new in _SWAPS:
                edges = (
                    r"(?<![\w.])" if old[0].isalnum() else "",
                    r"(?![\w.])" if old[-1].isalnum() else "",
                )
                if match := re.search(re.escape(old).join(edges), code):
                    swapped = line[: match.start()] + new + line[match.end() :]
                    yield self._mutant(index, index + 1, [swapped], f"as `{swapped.strip()[:100]}`")

    def _mutant(self, start: int, end: int, lines: list[str], change: str) -> Mutant:
        data = "".join(self._new[:start] + lines + self._new[end:]).encode(errors="surrogateescape")
        return Mutant(
            self._path, start + 1, change.encode(errors="replace").decode(), replace(self._file, data=data)
        )


def _meaning(path: str, file: File) -> str | None:
    return language_of(path).reader.meaning(file.data.decode(errors="replace"), path)
