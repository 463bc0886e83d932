"""Write the files that users ask for, and never over the bench's own."""

import sys
from pathlib import Path

from corpus.stored_files import write_atomically
from results.errors import BadResults

STDOUT = Path("-")
_BENCH_FILES = ("fixmill.toml", "results.db", "mining.json", "listed.json", "tasks", "solutions", "evidence")


def check_destination(path: Path, bench: Path, *, is_folder: bool) -> None:
    place = path.resolve()
    if any(place.is_relative_to(bench / name) for name in _BENCH_FILES):
        raise BadResults(f"{path} is part of the bench. Name another place.")
    if blocker := next((each for each in place.parents if each.exists() and not each.is_dir()), None):
        raise BadResults(f"{blocker} is a file, so nothing can be written inside it. Name another place.")
    if path.exists() and path.is_dir() != is_folder:
        found, wanted = ("a file", "a folder") if is_folder else ("a folder", "a file")
        raise BadResults(f"{path} is {found}. Name {wanted}.")


def write_file(path: Path, data: bytes) -> None:
    if path == STDOUT:
        sys.stdout.buffer.write(data)
        sys.stdout.flush()
    elif path.exists() and not path.is_file():  # Such as /dev/stdout, which must not be replaced.
        path.write_bytes(data)
    else:
        path.parent.mkdir(parents=True, exist_ok=True)
        write_atomically(path.resolve(), data)
