"""Why a change, a task or an attempt came out as it did."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Reason:
    """A reason: a code for scripts, and a line for people."""

    code: str
    detail: str
