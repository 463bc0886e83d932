"""What every export is given."""

import hashlib
import re
from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from corpus.history import History
from corpus.limits import LimitSettings
from corpus.store import TaskStore
from corpus.task import Task
from results.errors import BadResults
from results.exports.destinations import write_file
from results.reports import formats
from results.scoring.leaderboard import Board, leaderboards
from results.scoring.scores import Scores
from results.store.listings import list_attempts
from results.store.reader import Reader


@dataclass(frozen=True)
class TaskSource:
    """For formats that carry the tasks themselves."""

    tasks: list[Task]
    store: TaskStore
    history_of: Callable[[Task], History]
    base_image: str
    conda_channel: str
    limits: LimitSettings
    hide: tuple[str, ...]


@dataclass
class Export:
    name: str
    bench: Path
    database: Reader
    scores: Scores
    source: TaskSource
    destination: Path
    filters: str
    """As they were typed."""
    scores_only: bool = False
    per: str | None = None
    written: list[Path] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    def write(self, relative: str, data: bytes, *, is_program: bool = False) -> None:
        """An empty `relative` is the destination itself."""
        path = self.destination / relative
        write_file(path, data)
        if is_program:
            path.chmod(0o755)
        self.written.append(path)

    def boards(self) -> list[Board]:
        if not self.scores.entrants:
            raise BadResults(
                "There are no attempts to export. Make some with `fixmill run`, or drop a filter."
            )
        return leaderboards(self.scores)

    def attempts(self) -> list[dict[str, Any]]:
        agents = {entrant.agent.id for entrant in self.scores.entrants}
        return list_attempts(self.database, run=self.scores.run, agents=agents, tasks=self.scores.tasks)

    @property
    def title(self) -> str:
        return f"Coding agents on {self.name}"

    @property
    def scope(self) -> str:
        runs = f"Run {self.scores.run}" if self.scores.run else "All runs"
        # Filters can name folders and labels.
        tasks = self.filters and (
            ", on a part of the tasks" if self.scores_only else f", with {self.filters}"
        )
        return f"{runs}{tasks}. Written by fixmill, {formats.moment(datetime.now(UTC).isoformat())}."


def file_name(text: str) -> str:
    """Safe on any file system, and different for different texts, even where case is ignored."""
    if re.fullmatch(r"[a-z0-9][a-z0-9_.@-]{0,99}", text):
        return text
    plain = re.sub(r"[^a-z0-9]+", "-", text.lower()).strip("-")[:60]
    return f"{plain or 'x'}-{hashlib.sha256(text.encode(errors='replace')).hexdigest()[:6]}"
