"""The files that an agent changed."""

from dataclasses import dataclass, field

from mining.files import File, printable

_MOST_LISTED = 200


@dataclass
class Submission:
    changes: dict[str, File | None] = field(default_factory=dict)
    left_out: dict[str, str] = field(default_factory=dict)
    """Changed files that are no part of it, with why."""
    too_large: str | None = None
    """The limit that it broke."""

    def leave_out(self, path: str, why: str) -> None:
        if len(self.left_out) < _MOST_LISTED:
            self.left_out[printable(path)] = why
