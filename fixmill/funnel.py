"""How many of a history's changes became tasks, and why the others did not."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

from corpus.task import Task, TaskStatus


def funnel(tasks: Sequence[Task], passed_over: Mapping[str, int]) -> dict[str, Any]:
    imported = sum(task.origin is not None for task in tasks)
    standings = [task.standing for task in tasks]
    by_reason = {
        status.value: dict(Counter(why.code for own, why in standings if own is status and why).most_common())
        for status in (TaskStatus.REJECTED, TaskStatus.CANDIDATE, TaskStatus.HELD)
    }
    return {
        "changes": sum(passed_over.values()) + len(tasks) - imported,
        "passed_over": dict(passed_over),
        "listed": len(tasks) - imported,
        "imported": imported,
        **by_reason,
        "validated": sum(status is TaskStatus.VALIDATED for status, _ in standings),
    }
