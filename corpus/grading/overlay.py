"""Write changed files into a workspace from inside its sandbox, so that no path or link touches the host."""

import io
import os
from collections.abc import Iterable

from env_recipes.sandboxes.base import JOB, WORKSPACE
from mining.files import Changes, parents, write_tar


def _names(paths: Iterable[str]) -> bytes:
    return b"".join(os.fsencode(path) + b"\0" for path in paths)


def overlay_script(name: str, changes: Changes) -> tuple[str, dict[str, bytes]]:
    """A shell command, and the job files that it needs."""
    if not changes:
        return ":", {}
    archive = io.BytesIO()
    write_tar(((path, file) for path, file in sorted(changes.items()) if file), archive)
    emptied = {folder for path, file in changes.items() if not file for folder in parents(path)}
    files = {
        # Sorted, so that a link is gone before any path that would lead through it is removed.
        f"{name}.old": _names(sorted(changes)),
        f"{name}.folders": _names(sorted(emptied, reverse=True)),
        f"{name}.tar": archive.getvalue(),
    }
    script = (
        f"(cd {WORKSPACE} && xargs -0 rm -rf -- <{JOB}/{name}.old"
        f" && {{ xargs -0r rmdir -- <{JOB}/{name}.folders 2>/dev/null; tar -xmf {JOB}/{name}.tar; }}"
        f" && rm {JOB}/{name}.*)"
    )
    return script, files
