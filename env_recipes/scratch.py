"""Temporary folders that a killed fixmill leaves behind and the next one removes."""

import os
import secrets
import subprocess
import tempfile
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

_REMOVALS_AT_ONCE = 2


def remove_tree(folder: Path) -> None:
    """Remove whatever a job left: `rm` copes with any depth, and neither it nor `chmod` follows a link."""
    if subprocess.run(["rm", "-rf", folder], capture_output=True).returncode:
        subprocess.run(["chmod", "-R", "u+rwx", folder], capture_output=True)
        subprocess.run(["rm", "-rf", folder], capture_output=True)


class Scratch:
    """This process's folder under `root`. It is in use for as long as the lock beside it is held."""

    def __init__(self, root: Path) -> None:
        root.mkdir(parents=True, exist_ok=True, mode=0o700)
        self._root = root
        self._room = threading.Semaphore(_REMOVALS_AT_ONCE)
        self.owner = f"{os.getpid()}-{secrets.token_hex(6)}"
        with FileLock(root.with_suffix(".lock")):
            self._lock = FileLock(root / f"{self.owner}.lock", thread_local=False)
            self._lock.acquire()
            (root / self.owner).mkdir()

    @contextmanager
    def folder(self) -> Iterator[Path]:
        folder = Path(tempfile.mkdtemp(dir=self._root / self.owner))
        try:
            yield folder
        finally:
            self._remove_soon(folder)

    def _remove_soon(self, folder: Path) -> None:
        """Removing a workspace takes longer than making it, and the next job need not wait for that."""
        if not self._room.acquire(blocking=False):
            remove_tree(folder)
            return

        def remove() -> None:
            try:
                remove_tree(folder)
            finally:
                self._room.release()

        threading.Thread(target=remove).start()

    def dead_owners(self) -> list[str]:
        with FileLock(self._root.with_suffix(".lock")):
            owners = [path.name for path in self._root.iterdir() if path.is_dir()]
            return [owner for owner in owners if owner != self.owner and not self._is_alive(owner)]

    def has_company(self) -> bool:
        with FileLock(self._root.with_suffix(".lock")):
            others = [path.name for path in self._root.iterdir() if path.is_dir() and path.name != self.owner]
            return any(map(self._is_alive, others))

    def forget(self, owner: str) -> None:
        remove_tree(self._root / owner)
        with suppress(FileNotFoundError):
            (self._root / f"{owner}.lock").unlink()

    def close(self) -> None:
        for _ in range(_REMOVALS_AT_ONCE):
            self._room.acquire()
        self._room.release(_REMOVALS_AT_ONCE)
        self.forget(self.owner)
        self._lock.release()

    def _is_alive(self, owner: str) -> bool:
        try:
            with FileLock(self._root / f"{owner}.lock", timeout=0):
                return False
        except Timeout:
            return True
