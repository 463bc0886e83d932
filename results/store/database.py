"""Open results.db, at the current schema, for any of this process's threads."""

import sqlite3
import threading
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from typing import Any

from sqlite_utils import Database

from results.errors import BadResults
from results.store.schema import migrate

_BUSY_SECONDS = 120


class ResultsDatabase:
    def __init__(self, path: Path, lock: AbstractContextManager[object]) -> None:
        """`lock` keeps two processes from migrating at once."""
        self.path = path
        self._lock = threading.RLock()
        try:
            connection = sqlite3.connect(path, timeout=_BUSY_SECONDS, check_same_thread=False)
            self._db = Database(connection, execute_plugins=False)
            migrate(self._db, path, lock)
            self._db.execute("pragma foreign_keys = on")
        except sqlite3.OperationalError:
            raise
        except sqlite3.DatabaseError as error:
            raise BadResults(f"{path} cannot be read ({error}). Restore it, or move it away.") from error

    @contextmanager
    def writing(self) -> Iterator[Database]:
        """One transaction. It locks first: SQLite does not wait for a lock that is wanted halfway."""
        with self._lock:
            self._db.conn.execute("begin immediate")
            try:
                yield self._db
            except BaseException:
                self._db.conn.rollback()
                raise
            self._db.conn.commit()

    def rows(self, sql: str, *parameters: object) -> list[dict[str, Any]]:
        with self._lock:
            return list(self._db.query(sql, parameters))

    def tuples(self, sql: str, *parameters: object) -> list[Any]:
        with self._lock:
            return self._db.conn.execute(sql, parameters).fetchall()

    def close(self) -> None:
        self._db.close()
