"""Read the edits in a model's answer, and apply them.

The form is read loosely: prose, code fences and Markdown around a block do no harm. The text is matched
exactly, but for line ends and trailing spaces, so that an edit never lands anywhere but where it was meant.
"""

import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace

from mining.files import EXECUTABLE, REGULAR, File, is_safe_path, parents
from mining.tree import Tree

FORMAT = """\
Answer with edits, as many as you need, each in this form:

path/of/the/file
<<<<<<< SEARCH
lines that are in the file now
=======
lines to put in their place
>>>>>>> REPLACE

The SEARCH part must be whole lines, copied exactly with their indentation, that occur only once in the \
file. Edits apply in order. To make a new file, leave SEARCH empty. To delete a file, follow its path with \
the one line `<<<<<<< DELETE`. If one edit cannot be applied, none is."""

_OPENS = re.compile(r"\s*<{5,9} ?(SEARCH|DELETE)>?\s*", re.IGNORECASE)
_DIVIDES = re.compile(r"={5,9}\s*")
_CLOSES = re.compile(r"\s*>{5,9} ?REPLACE\s*", re.IGNORECASE)
_FENCE = re.compile(r"\s*(`{3,}|~{3,})[\w+#-]*\s*")
_LIKE_A_PATH = re.compile(r"/.*\.\w+$|^[\w-]{2,}\.[a-z]{1,5}$")
_LABEL = re.compile(r"^(#+ |[-*] |// )?[*_`]*((new )?(file|path)(name)?:[*_]* )?", re.IGNORECASE)


class BadEdits(Exception):
    """Says what is wrong with the answer."""


@dataclass(frozen=True)
class _Edit:
    heading: str
    """The last line before it that is neither blank nor a fence."""
    body: Sequence[str] | None
    """The lines between its markers. None deletes the file."""


def apply_edits(answer: str, base: Tree) -> dict[str, File | None]:
    """The changed files. Raises BadEdits."""
    changes: dict[str, File | None] = {}
    path = None
    for number, edit in enumerate(_edits(answer), 1):
        path = _path(edit, {*base.entries, *changes}, path)
        try:
            changes[path] = _edited(changes[path] if path in changes else base.file(path), edit)
        except BadEdits as error:
            raise BadEdits(f"edit {number} ({path}): {error}") from None
    if not changes:
        raise BadEdits("it holds no edit in the form that was asked for")
    files = {path for path in {*base.entries, *changes} if changes.get(path, True)}
    folders = {folder for path in files for folder in parents(path)}
    if clash := files & folders:
        raise BadEdits(f"{min(clash)} would be both a file and a folder")
    return {path: file for path, file in changes.items() if file != base.file(path)}


def _edits(answer: str) -> Iterator[_Edit]:
    lines, heading = iter(re.split(r"\r?\n", answer.encode(errors="replace").decode())), ""
    for line in lines:
        if opening := _OPENS.fullmatch(line):
            yield _Edit(heading, _body(lines) if opening[1].upper() == "SEARCH" else None)
            heading = ""
        elif _CLOSES.fullmatch(line):
            raise BadEdits("an edit has a REPLACE line, but no SEARCH line")
        elif line.strip() and not _FENCE.fullmatch(line):
            heading = line.strip()


def _body(lines: Iterator[str]) -> list[str]:
    body: list[str] = []
    for line in lines:
        if _CLOSES.fullmatch(line):
            return body
        if _OPENS.fullmatch(line):
            break
        body.append(line)
    raise BadEdits("an edit has no REPLACE line")


def _path(edit: _Edit, known: Collection[str], previous: str | None) -> str:
    """After a line of prose that names no file, an edit is to the same file as the last."""
    bare = re.sub(r"^(`{3,}|~{3,})[\w+#-]*[: ]", "", edit.heading)
    marked = _LABEL.sub("", bare).rstrip(":*` ")
    spellings = [each.removeprefix("./") for each in (edit.heading, bare.strip("*`: "), marked)]
    if found := next((each for each in spellings if each in known), None):
        return found
    words: set[str] = set(re.findall(r"[^\s`*\"':,()<>=]+", edit.heading))
    words = {word.removeprefix("./").rstrip(".") for word in words}
    named = words.intersection(known) or set(filter(_LIKE_A_PATH.search, words))
    is_new = edit.body is not None and _DIVIDES.fullmatch(next(filter(str.strip, edit.body), ""))
    if is_new and re.fullmatch(r"[^\s`*]+", spellings[1]):  # Such as Makefile.
        named = {spellings[1]}
    if len(named) == 1:
        path = named.pop()
        if not (is_safe_path(path) and path.isprintable() and max(map(len, path.encode().split(b"/"))) < 256):
            raise BadEdits(f"{path[:100]!r} is not a path inside the project")
        return path
    if previous is None or named or edit.body is None:
        raise BadEdits("the line before an edit does not name one file")
    return previous


def _edited(old: File | None, edit: _Edit) -> File | None:
    if old and old.mode not in (REGULAR, EXECUTABLE):
        raise BadEdits("it is not a regular file")
    if edit.body is None:
        if old is None:
            raise BadEdits("there is no such file to delete")
        return None
    lines = re.findall(r"[^\n]*\n|[^\n]+", old.data.decode(errors="surrogateescape") if old else "")
    mark = "\ufeff" if lines and lines[0].startswith("\ufeff") else ""
    lines[:1] = [line.removeprefix(mark) for line in lines[:1]]
    start, stop, new = _place(lines, edit.body, exists=old is not None)
    ending = "\r\n" if lines and lines[0].endswith("\r\n") else "\n"
    text = "".join(line + ending for line in new)
    if stop and not lines[stop - 1].endswith("\n"):
        text = text.removesuffix(ending)
    data = "".join([mark, *lines[:start], text, *lines[stop:]]).encode(errors="surrogateescape")
    return replace(old or File(b""), data=data)


def _place(lines: Sequence[str], body: Sequence[str], *, exists: bool) -> tuple[int, int, Sequence[str]]:
    """The lines to replace, and with what. A file may itself hold a line that looks like the divider."""
    dividers = [index for index, line in enumerate(body) if _DIVIDES.fullmatch(line)]
    if not dividers:
        raise BadEdits("it has no ======= line")
    if not "".join(body[: dividers[0]]).strip():
        if "".join(lines).strip():
            raise BadEdits("its SEARCH part is empty, but the file is not")
        return 0, len(lines), body[dividers[0] + 1 :]
    if not exists:
        raise BadEdits("there is no such file")
    text = [line.encode(errors="surrogateescape").decode(errors="replace").rstrip() for line in lines]
    for divider in reversed(dividers):
        wanted = [line.rstrip() for line in body[:divider]]
        starts = [
            at for at, line in enumerate(text) if line == wanted[0] and text[at : at + divider] == wanted
        ]
        if len(starts) > 1:
            raise BadEdits(f"its SEARCH part occurs {len(starts)} times")
        if starts:
            return starts[0], starts[0] + divider, body[divider + 1 :]
    first = next(line.strip() for line in body if line.strip())
    raise BadEdits(f"its SEARCH part, which starts {first[:80]!r}, is not in the file")
