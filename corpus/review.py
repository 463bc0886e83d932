"""A person's decisions on a task, recorded with who and when."""

from datetime import UTC, datetime
from typing import Literal

from corpus.errors import BadBench
from corpus.statements.cleaning import MOST_CHARACTERS
from corpus.task import Review, Statement, Task

# These tasks have no stored files, or none that could be proved.
_BEYOND_APPEAL = ("unsafe_path", "submodules", "lfs", "no_code", "no_tests")


def _recorded(task: Task, decision: Literal["accept", "edit", "reject"], by: str, note: str) -> Task:
    cleared = tuple(task.objections) if decision == "accept" else ()
    review = Review(decision=decision, by=by, at=datetime.now(UTC), note=note, cleared=cleared)
    return task.but(reviews=(*task.reviews, review))


def accept(task: Task, by: str, note: str) -> Task:
    """Overrules mining and the screens. Nothing overrules the tests."""
    if task.failure and task.failure.is_final:
        raise BadBench(
            f"{task.id} cannot be accepted: {task.failure.finding.detail}. "
            f"To try it again: fixmill validate --again --task {task.id}"
        )
    if task.mining_rejection and task.mining_rejection.code in _BEYOND_APPEAL:
        raise BadBench(f"{task.id} cannot be accepted: {task.mining_rejection.detail}.")
    if task.proof and not task.statement:
        raise BadBench(f"{task.id} has no statement. Write one: fixmill review {task.id} --edit FILE")
    return _recorded(task, "accept", by, note)


def reject(task: Task, by: str, note: str) -> Task:
    return _recorded(task, "reject", by, note)


def edit(task: Task, text: str, by: str, note: str) -> Task:
    text = text.replace("\r\n", "\n").strip()
    if not text:
        raise BadBench("The statement is empty, so the old one was kept. Write what an agent is to do.")
    if len(text) > MOST_CHARACTERS:
        raise BadBench(f"A statement may have at most {MOST_CHARACTERS:,} characters. Shorten it.")
    return _recorded(task.but(statement=Statement(text=text, origin="edited")), "edit", by, note)
