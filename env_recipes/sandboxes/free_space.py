"""Notice a disk that fills up under a job, and tell whose doing that is."""

import errno
import os
import shutil
from collections.abc import Callable
from pathlib import Path

from env_recipes.errors import SandboxFault
from env_recipes.sandboxes.base import MEGABYTE
from env_recipes.sandboxes.supervision import Breach

_FULL_BYTES = MEGABYTE
# No honest job is blamed for writing less than this, however little room it was left.
_FAIR_SHARE_BYTES = 1024 * MEGABYTE


class FreeSpaceGuard:
    def __init__(self, folder: Path, written: Callable[[], int]) -> None:
        """The job writes to the disk that holds `folder`. `written` measures how much, and may be slow."""
        self._folder, self._written = folder, written
        self._free_before = shutil.disk_usage(folder).free

    def __call__(self) -> Breach | None:
        """Raises SandboxFault, unless it was the job that took most of the room."""
        if shutil.disk_usage(self._folder).free >= _FULL_BYTES:
            return None
        if self._written() >= max(self._free_before // 2, _FAIR_SHARE_BYTES):
            return Breach("it filled the disk, which had less room than limits.disk_mb")
        raise SandboxFault(f"{os.strerror(errno.ENOSPC)}: the disk of {self._folder} filled up under a job.")
