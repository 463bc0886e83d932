"""Record a person's decision on a task."""

from collections.abc import Sequence
from dataclasses import dataclass

from corpus import review
from corpus.statements.writer import screened
from corpus.task import Task
from fixmill.bench import Bench


@dataclass(frozen=True)
class Decision:
    by: str
    note: str = ""
    statement: str | None = None
    accept: bool = False
    reject: bool = False
    tags: Sequence[str] = ()
    untags: Sequence[str] = ()


def decided(bench: Bench, task: Task, decision: Decision) -> Task:
    """The task as it would be. An edit is screened before an acceptance overrules the screens."""
    if decision.statement is not None:
        edited = review.edit(task, decision.statement, decision.by, decision.note)
        task = screened(edited, bench.store, bench.history_of(task))
    if decision.accept or decision.reject:
        task = (review.accept if decision.accept else review.reject)(task, decision.by, decision.note)
    return task.but(
        tags=tuple(tag for tag in dict.fromkeys([*task.tags, *decision.tags]) if tag not in decision.untags)
    )


def decide(bench: Bench, tasks: Sequence[Task], decision: Decision) -> list[Task]:
    """All or none: a decision that one task refuses is recorded on no other."""
    for task in tasks:
        decided(bench, task, decision)
    return [bench.store.update(task.id, lambda task: decided(bench, task, decision)) for task in tasks]
