"""What an exported image holds, and the two files that tell its grader what to do."""

import base64
from pathlib import Path
from typing import TypeAlias

from pydantic import BaseModel

from corpus.limits import LimitSettings
from corpus.task import Task
from env_recipes.recipe import Environment
from mining.files import Changes, File

GRADER = Path("/opt/grader")
"""Only root can read it."""
COMMAND = f"{GRADER}/venv/bin/python -I {GRADER}/code"

PackedChanges: TypeAlias = dict[str, tuple[int, str] | None]


class BuildOrders(BaseModel):
    """Holds nothing of the fix: it is in the agent's image."""

    environment: Environment
    conda_channel: str
    build_seconds: float


class GradingInputs(BaseModel):
    task: Task
    submission_limits: LimitSettings
    gold: PackedChanges
    hidden: PackedChanges


def packed(changes: Changes) -> PackedChanges:
    return {
        path: (file.mode, base64.b64encode(file.data).decode()) if file else None
        for path, file in changes.items()
    }


def unpacked(changes: PackedChanges) -> Changes:
    return {
        path: File(base64.b64decode(file[1]), file[0]) if file else None for path, file in changes.items()
    }
