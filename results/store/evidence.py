"""Find an attempt's files. The database may come from anyone, so its paths are never trusted."""

from pathlib import Path

from pydantic import ValidationError

from harness.gateway.transcript import Entry, read_transcript


def evidence_file(bench: Path, relative: str | None) -> Path | None:
    """None unless it is a regular file inside the bench's evidence, once links are followed."""
    try:
        path = (bench / (relative or "")).resolve()
        return path if path.is_relative_to((bench / "evidence").resolve()) and path.is_file() else None
    except (OSError, ValueError, RuntimeError):
        return None


def readable_entries(transcript: Path) -> tuple[list[Entry], bool]:
    """With whether that is all of it: reading stops at a damaged line."""
    entries: list[Entry] = []
    try:
        for entry in read_transcript(transcript):
            entries.append(entry)
    except ValidationError:
        return entries, False
    return entries, True
