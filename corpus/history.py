"""What proving and grading a task need to know of the history that it comes from."""

from typing import Protocol

from mining.tree import Tree


class History(Protocol):
    def tree(self, revision: str) -> Tree: ...

    def last_release(self, revision: str) -> str | None: ...

    def is_ancestor(self, first: str, last: str) -> bool: ...
