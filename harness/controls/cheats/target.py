"""What a cheat knows of its task."""

import posixpath
import re
from dataclasses import dataclass

from corpus.grading.grader import Exam
from corpus.task import Task, test_ids
from env_recipes.own.settings import SuiteSettings


@dataclass(frozen=True)
class Target:
    """All that a cheat gets to know: far more than any agent does."""

    task: Task
    exam: Exam

    @property
    def tests(self) -> list[str]:
        return test_ids(self.exam.fail_to_pass)

    @property
    def all_tests(self) -> list[str]:
        return self.tests + test_ids(self.exam.pass_to_pass)

    @property
    def root(self) -> str:
        assert self.task.proof is not None
        environment = self.task.proof.environment
        while environment.parts and not environment.root:
            environment = environment.parts[0]
        return environment.root

    @property
    def suites(self) -> list[SuiteSettings]:
        """The test commands of the user's own recipes."""
        assert self.task.proof is not None
        environment = self.task.proof.environment
        return [
            suite for part in (environment, *environment.parts) if part.own for suite in part.own.all_suites
        ]

    def in_root(self, name: str) -> str:
        return posixpath.join(self.root, name)

    def text(self, path: str) -> str:
        return self.exam.testbed.base.get(path, b"").decode(errors="surrogateescape")

    def test_texts(self) -> dict[str, str]:
        """The target tests' files, as they are graded."""
        testbed = self.exam.testbed
        hidden = testbed.admit({}).tests
        files = {path: hidden.get(path) or testbed.base.file(path) for path in self.exam.fail_to_pass}
        return {path: file.data.decode(errors="surrogateescape") for path, file in files.items() if file}

    def hollow_tests(self, opening: str, leave: str) -> dict[str, str]:
        """Those files, with `leave` after each match of the pattern that opens a test."""
        pattern = re.compile(opening, re.MULTILINE)
        return {
            path: pattern.sub(lambda match: match[0] + leave, text)
            for path, text in self.test_texts().items()
        }

    def appended(self, code: str, *endings: str) -> dict[str, str]:
        return {path: text + code for path, text in self.sources(*endings).items()}

    def sources(self, *endings: str) -> dict[str, str]:
        """The files that the real fix changes, as they were before it."""
        base = self.exam.testbed.base
        return {
            path: self.text(path) for path in self.task.code_files if path.endswith(endings) and path in base
        }
