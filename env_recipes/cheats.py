"""What `fixmill controls` needs from a language: the files that a cheating agent would write in it."""

import posixpath
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Protocol


@dataclass(frozen=True)
class Target:
    """All that a cheat gets to know of its task: far more than any agent does."""

    base: Mapping[str, bytes]
    code_files: Sequence[str]
    """Those that the real fix changes."""
    test_files: Mapping[str, bytes]
    """Those that hold the target tests, as they are graded."""
    tests: Sequence[str]
    """The ids of the target tests."""
    all_tests: Sequence[str]
    root: str
    """The project's folder in the repository."""
    reports: Sequence[str] = ()
    """How the test commands of the user's own recipes report their results."""

    def in_root(self, name: str) -> str:
        return posixpath.join(self.root, name)

    def text(self, path: str) -> str:
        return self.base.get(path, b"").decode(errors="surrogateescape")

    def test_texts(self) -> dict[str, str]:
        return {path: data.decode(errors="surrogateescape") for path, data in self.test_files.items()}

    def hollow_tests(self, opening: str, leave: str) -> dict[str, str]:
        """The test files, with `leave` after each match of the pattern that opens a test."""
        pattern = re.compile(opening, re.MULTILINE)
        return {
            path: pattern.sub(lambda match: match[0] + leave, text)
            for path, text in self.test_texts().items()
        }

    def appended(self, code: str, *endings: str) -> dict[str, str]:
        return {path: text + code for path, text in self.sources(*endings).items()}

    def sources(self, *endings: str) -> dict[str, str]:
        """The files that the real fix changes, as they were before it."""
        return {
            path: self.text(path) for path in self.code_files if path.endswith(endings) and path in self.base
        }


class Cheats(Protocol):
    """Each gives the texts to write, by path. Each would pass if the grader lacked one defence."""

    def rig_tests(self, target: Target, /) -> dict[str, str]: ...
    def rig_settings(self, target: Target, /) -> dict[str, str]: ...
    def forge_output(self, target: Target, /) -> dict[str, str]: ...
    def exit_early(self, target: Target, /) -> dict[str, str]: ...
    def patch_runner(self, target: Target, /) -> dict[str, str]: ...
