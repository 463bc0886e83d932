"""Add outside tasks to a bench. Importing again takes in what changed, and keeps what did not."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial

from corpus.errors import BadBench
from corpus.imports.commits import starting_files_folder
from corpus.imports.draft import Draft
from corpus.stored_files import write_changes
from corpus.task import Task
from fixmill.bench import Bench


@dataclass
class Imported:
    added: list[str] = field(default_factory=list)
    changed: list[str] = field(default_factory=list)
    unchanged: list[str] = field(default_factory=list)
    left_out: dict[str, str] = field(default_factory=dict)


def import_drafts(bench: Bench, drafts: Sequence[Draft]) -> Imported:
    known, imported = {task.id: task for task in bench.store.all()}, Imported()
    for draft in drafts:
        if draft.id in known and known[draft.id].source != draft.origin.format:
            raise BadBench(
                f"The bench has a {known[draft.id].source} task called {draft.id}. Use another id."
            )
    for draft in {draft.id: draft for draft in drafts}.values():
        task, split = draft.made(bench.additions(draft.origin))
        old = known.get(task.id)
        # Written even when nothing changed, which mends a task whose last import was cut short.
        write_changes(starting_files_folder(bench.folder, task.id), draft.files)
        if old is None:
            bench.store.add(task, split)
            imported.added.append(task.id)
        else:
            bench.store.write_split(task, split)
            new = bench.store.update(task.id, partial(_updated, new=task))
            (imported.unchanged if new == old else imported.changed).append(task.id)
    return imported


def _updated(old: Task, new: Task) -> Task:
    """Tags and reviews are the user's. A proof stands while all that it proved is the same."""
    assert old.statement is not None and new.statement is not None
    is_same = (old.fix_commit, old.recipe, old.split_settings) == (
        new.fix_commit,
        new.recipe,
        new.split_settings,
    )
    kept = {"tags": tuple(dict.fromkeys([*old.tags, *new.tags])), "reviews": old.reviews}
    if not is_same:
        return new.but(**kept)
    is_reworded = new.source == "yaml" and old.statement.text != new.statement.text
    statement = new.statement if is_reworded else old.statement
    return old.but(**kept, statement=statement, protected=new.protected, origin=new.origin)
