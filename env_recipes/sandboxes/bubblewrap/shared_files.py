"""Store a file once for all the layers that hold it. Most environments differ in a package or two."""

import hashlib
import os
import stat
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from env_recipes.sandboxes.base import TIMELESS


class SharedFiles:
    """By hard links, which is safe only as no job writes to a layer itself."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        folder.mkdir(exist_ok=True)

    def link(self, layer: Path) -> None:
        spare, linked = layer / "link", set()
        for path, status in _files(layer):
            if status.st_mtime == TIMELESS and status.st_size:
                with (
                    suppress(OSError),
                    open(path, "rb") as file,
                ):  # The file system may have no links to give.
                    kept = (
                        self._folder / f"{hashlib.file_digest(file, 'sha256').hexdigest()}-{status.st_mode:o}"
                    )
                    if kept in linked:  # Programs refuse to copy a file to another name of itself.
                        continue
                    linked.add(kept)
                    try:
                        os.link(path, kept)
                    except FileExistsError:
                        spare.unlink(missing_ok=True)
                        os.link(kept, spare)
                        os.replace(spare, path)
        spare.unlink(missing_ok=True)

    def discard_unused(self) -> None:
        for path, status in _files(self._folder):
            if status.st_nlink == 1:
                os.unlink(path)


def share_of_bytes(layer: Path) -> int:
    """With a file that other layers have too divided among them."""
    return sum(512 * status.st_blocks // max(status.st_nlink - 1, 1) for _, status in _files(layer))


def _files(folder: Path) -> Iterator[tuple[str, os.stat_result]]:
    for parent, _, names in os.walk(folder):
        for path in (os.path.join(parent, name) for name in names):
            with suppress(OSError):
                if stat.S_ISREG((status := os.lstat(path)).st_mode):
                    yield path, status
