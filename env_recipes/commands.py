"""One of a project's own commands, as its CI or a recipe gives it."""

import posixpath
import shlex
from dataclasses import dataclass


@dataclass(frozen=True)
class Command:
    words: tuple[str, ...]
    """Without what only launches it, such as `sudo`, `xvfb-run`, `uv run` or `coverage run`."""
    folder: str = ""
    """Where it runs, from the top of the repository."""

    @property
    def program(self) -> str:
        return posixpath.basename(self.words[0])

    def path(self, word: str) -> str:
        """The file or folder that an argument names, from the top of the repository."""
        joined = posixpath.normpath(posixpath.join(self.folder, word))
        return "" if joined == "." else joined

    def values(self, *options: str) -> list[str]:
        """What follows each of these options, whether after `=` or as the next word."""
        found = []
        for word, following in zip(self.words, (*self.words[1:], ""), strict=True):
            option, equals, value = word.partition("=")
            if option in options:
                found.append(value if equals else following)
        return found

    def __str__(self) -> str:
        line = shlex.join(self.words)
        return f"cd {shlex.quote(self.folder)} && {line}" if self.folder else line

    @classmethod
    def parse(cls, line: str) -> "Command":
        """Reads what `str` writes. Raises ValueError."""
        words = shlex.split(line)
        folder, words = (words[1], words[3:]) if words[:1] == ["cd"] and words[2:3] == ["&&"] else ("", words)
        if not words or not {"&&", "||", ";", "|"}.isdisjoint(words):
            raise ValueError('give one command, such as "pytest tests" or "cd web && npm ci"')
        return cls(tuple(words), cls(("cd",)).path(folder))
