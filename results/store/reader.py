"""The read-only side of results.db."""

from typing import Any, Protocol


class Reader(Protocol):
    """All that reports need of a database, so that they also work on a server's read-only connection."""

    def rows(self, sql: str, *parameters: object) -> list[dict[str, Any]]: ...

    def tuples(self, sql: str, *parameters: object) -> list[Any]:
        """Quicker than `rows`, for many."""
