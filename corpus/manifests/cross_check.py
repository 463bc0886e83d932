"""Compare what was proved here with the test names that a manifest gave."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from pydantic import TypeAdapter, ValidationError

from corpus.errors import BadBench
from corpus.manifests.manifest import Entry
from corpus.proof import Tests
from corpus.stored_files import write_atomically
from corpus.task import Task, TaskStatus

_FILE = "listed.json"
_ENTRIES = TypeAdapter(list[Entry])
MEANINGS = {
    "rejected": "listed, but rejected here",
    "other_base": "listed with another base",
    "passes_before": "listed as a target, but passes without the fix",
    "not_graded": "listed, but not graded here",
    "not_listed": "a target here, but not listed",
}


@dataclass(frozen=True)
class Difference:
    task: str
    kind: str
    name: str


def listed_entries(bench: Path) -> dict[str, Entry]:
    """Those that were added to this bench, by fix commit."""
    try:
        return {entry.fix_commit: entry for entry in _ENTRIES.validate_json((bench / _FILE).read_bytes())}
    except FileNotFoundError:
        return {}
    except ValidationError as error:
        raise BadBench(f"{bench / _FILE} is damaged. Delete it, and run `fixmill add` again.") from error


def keep_entries(bench: Path, entries: Sequence[Entry]) -> None:
    kept = listed_entries(bench) | {entry.fix_commit: entry for entry in entries}
    write_atomically(bench / _FILE, _ENTRIES.dump_json(list(kept.values()), indent=1, exclude_defaults=True))


def cross_check(bench: Path, tasks: Sequence[Task]) -> dict[str, list[Difference]]:
    """For each added task that has been proved or rejected."""
    listed = listed_entries(bench)
    return {
        task.id: [Difference(task.id, *found) for found in _differences(task, listed[task.mined_commit])]
        for task in tasks
        if task.mined_commit in listed and task.status is not TaskStatus.CANDIDATE
    }


def _names(file: str, test: str) -> set[str]:
    """All that can stand for a test: its id, its file, and each module or class that holds it."""
    return {file, test, *(test[:place] for place, sign in enumerate(test) if sign in ".:")}


def _all_names(tests: Tests) -> set[str]:
    return {name for file, in_file in tests.items() for test in in_file for name in _names(file, test)}


def _differences(task: Task, entry: Entry) -> Iterator[tuple[str, str]]:
    status, reason = task.standing
    if task.base_commit != entry.base_commit:
        yield "other_base", entry.base_commit
    if status is TaskStatus.REJECTED or task.proof is None:
        yield "rejected", reason.code if reason else ""
        return
    targets, others = _all_names(task.proof.fail_to_pass), _all_names(task.proof.pass_to_pass)
    for name in entry.fail_to_pass:
        if name not in targets:
            yield "passes_before" if name in others else "not_graded", name
    yield from (
        ("not_graded", name) for name in entry.pass_to_pass if name not in targets and name not in others
    )
    listed = set(entry.fail_to_pass)
    for file, tests in task.proof.fail_to_pass.items() if listed else ():
        yield from (("not_listed", test) for test in tests if listed.isdisjoint(_names(file, test)))
