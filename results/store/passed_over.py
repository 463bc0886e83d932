"""The changes that the last mining passed over. A long history has too many to copy into results.db."""

import json
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from corpus.stored_files import remove_leftovers, uncommitted_folder, write_atomically

# All at once, those of a long history would be a fifth of mining's memory.
_AT_ONCE = 1000


class PassedOver(NamedTuple):
    commit: str
    day: str
    subject: str
    reason: str
    detail: str


def passed_over_file(bench: Path) -> Path:
    return bench / "logs" / "passed-over.json"


def write_passed_over(bench: Path, changes: Iterable[PassedOver]) -> None:
    remove_leftovers(uncommitted_folder(passed_over_file(bench).parent))
    write_atomically(passed_over_file(bench), _as_json(iter(changes)), sync=False)


def _as_json(changes: Iterator[PassedOver]) -> Iterator[bytes]:
    yield b"["
    separator = ""
    while some := list(islice(changes, _AT_ONCE)):
        yield f"{separator}{json.dumps(some)[1:-1]}".encode()
        separator = ", "
    yield b"]"


def read_passed_over(bench: Path) -> list[PassedOver] | None:
    """None if the bench was mined elsewhere, or by an earlier fixmill."""
    try:
        return [PassedOver(*map(str, row)) for row in json.loads(passed_over_file(bench).read_bytes())]
    except (OSError, ValueError, TypeError):
        return None
