"""A fix as the screens read it: the text of its code and tests, before and after."""

import re
from dataclasses import dataclass
from functools import cached_property

from corpus.task import Task, test_ids, test_name
from env_recipes.languages import language_of
from env_recipes.source_readers import SourceReader
from mining.files import File
from mining.patches import line_changes
from mining.split import Role, Split
from mining.tree import Tree

_LARGEST_FILE = 2_000_000


def mentions(text: str, name: str) -> bool:
    return re.search(rf"(?<!\w){re.escape(name)}(?!\w)", text) is not None


def _text(file: File | None) -> str:
    is_text = file and len(file.data) < _LARGEST_FILE and b"\0" not in file.data
    return file.data.decode(errors="replace").replace("\r\n", "\n") if file and is_text else ""


@dataclass(frozen=True)
class Source:
    path: str
    old: str
    new: str

    @cached_property
    def added(self) -> dict[int, str]:
        return line_changes(File(self.old.encode()), File(self.new.encode())).added

    @property
    def reader(self) -> SourceReader:
        return language_of(self.path).reader

    def added_code(self) -> list[str]:
        prose = self.reader.documentation_lines(self.new)
        return [line for number, line in self.added.items() if number not in prose]


class Change:
    def __init__(self, task: Task, split: Split, base: Tree) -> None:
        assert task.proof is not None
        self.targets, self.failures = task.proof.fail_to_pass, "\n".join(task.proof.failures_before.values())
        self.code = [
            Source(path, _text(base.file(path)), _text(split.gold[path])) for path in task.code_files
        ]
        self.tests = [
            Source(path, _text(split.gold.get(path) or base.file(path)), _text(file))
            for path, file in split.hidden.items()
        ]
        self._base, self._rules = base, task.rules

    def tested_lines(self, source: Source) -> set[int]:
        """The added lines of a hidden file, less those of tests that do not count."""
        names = set(map(test_name, test_ids(self.targets)))
        return set(source.added) - source.reader.lines_of_other_tests(source.new, names)

    @cached_property
    def before(self) -> list[Source]:
        """The code and tests that an agent can read."""
        paths = (path for path in self._base if self._rules.role(path) not in (Role.GENERATED, Role.DOCS))
        return [
            Source(path, "", _text(self._base.file(path)))
            for path in paths
            if self._base.size(path) < _LARGEST_FILE
        ]

    @cached_property
    def known(self) -> str:
        return "\n".join(source.new for source in self.before)
