"""What proving and grading a task need to know of the history that it comes from."""

from collections.abc import Iterator
from typing import Protocol

from mining.tree import Tree


class History(Protocol):
    def tree(self, revision: str) -> Tree: ...

    def last_release(self, revision: str) -> str | None: ...

    def is_ancestor(self, first: str, last: str) -> bool: ...

    def first_parents(self, commit: str) -> Iterator[str]:
        """Newest first, without the commit itself."""
