"""Choose tasks. A filter means the same to every command."""

import hashlib
from collections.abc import Callable, Iterator, Sequence
from dataclasses import asdict, dataclass, replace
from datetime import date

from corpus.errors import BadBench
from corpus.task import Task

SIZES = {"small": 20, "medium": 100, "large": None}
"""By the most lines of code that the real fix adds and removes."""
STRONG = 0.8
"""The share of wrong fixes that a strong task's tests catch."""
SIDES = ("development", "held-out")
_HELD_OUT_SHARE = 0.3
SHORTEST_PREFIX = 4


def size_class(task: Task) -> str:
    return next(name for name, most in SIZES.items() if most is None or task.size.lines <= most)


def side_of(task_id: str, seed: int = 0) -> str:
    """Depends on the id alone, so that adding tasks moves none."""
    draw = int.from_bytes(hashlib.sha256(f"{seed} {task_id}".encode()).digest()[:8]) / 2**64
    return SIDES[draw < _HELD_OUT_SHARE]


def find_task(tasks: Sequence[Task], name: str) -> Task:
    """By id, or by the start of an id or of a fix commit's hash."""
    found = [task for task in tasks if task.id == name]
    if not found and len(name) >= SHORTEST_PREFIX:
        found = [
            task for task in tasks if task.id.startswith(name) or (task.fix_commit or "").startswith(name)
        ]
    if not found:
        raise BadBench(f"There is no task {name!r}. `fixmill tasks` lists them.")
    if len(found) > 1:
        raise BadBench(
            f"{name!r} fits {len(found)} tasks, such as {found[0].id} and {found[1].id}. Type more of the id."
        )
    return found[0]


@dataclass(frozen=True)
class TaskFilter:
    """A task must meet every field that is set, and any one of a field's values."""

    task: tuple[str, ...] = ()
    status: tuple[str, ...] = ()
    tag: tuple[str, ...] = ()
    folder: tuple[str, ...] = ()
    language: tuple[str, ...] = ()
    source: tuple[str, ...] = ()
    size: tuple[str, ...] = ()
    review: tuple[str, ...] = ()
    since: date | None = None
    until: date | None = None
    strong: bool = False
    split: str | None = None
    seed: int = 0
    limit: int | None = None
    """Only the newest so many."""

    def __bool__(self) -> bool:
        return any(asdict(replace(self, seed=0)).values())

    def apply(self, tasks: Sequence[Task]) -> list[Task]:
        """`tasks` are newest first. A filter that matches nothing is an error."""
        named = {find_task(tasks, name).id for name in self.task}
        kept = [task for task in tasks if (not named or task.id in named) and all(self._checks(task))]
        if self and not kept:
            raise BadBench(f"No task matches {self}. `fixmill tasks` lists them all.")
        return kept[: self.limit]

    def among(self, tasks: Sequence[Task], is_eligible: Callable[[Task], bool]) -> list[Task]:
        """The limit counts only the tasks that a command can use."""
        return list(filter(is_eligible, replace(self, limit=None).apply(tasks)))[: self.limit]

    def __str__(self) -> str:
        options = (
            (name, value if isinstance(value, tuple) else [value]) for name, value in asdict(self).items()
        )
        return " ".join(
            f"--{name} {value}".removesuffix(" True") for name, values in options for value in values if value
        )

    def _checks(self, task: Task) -> Iterator[bool]:
        for wanted, own in (
            (self.status, [task.status]),
            (self.tag, task.tags),
            (self.language, [task.language]),
            (self.source, [task.source]),
            (self.size, [size_class(task)]),
            (self.review, [task.review_state]),
        ):
            yield not wanted or not {value.casefold() for value in wanted}.isdisjoint(map(str.casefold, own))
        folders = tuple(f"{folder.removeprefix('./').strip('/')}/" for folder in self.folder)
        yield not folders or any(f"{path}/".startswith(folders) for path in task.code_files)
        strength = task.proof.strength if task.proof else None
        yield not self.strong or bool(strength and (strength.share_caught or 0) >= STRONG)
        yield not self.split or side_of(task.id, self.seed) == self.split
        day = task.fix_date.date()
        yield (self.since or day) <= day <= (self.until or day)
