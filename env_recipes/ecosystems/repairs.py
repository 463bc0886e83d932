"""What all ecosystems' repairs share. A repair is a name, or a kind with a value: `add:six`."""

from collections.abc import Iterable, Sequence
from datetime import UTC, datetime


def values(repairs: Sequence[str], kind: str) -> list[str]:
    return [repair.removeprefix(kind) for repair in repairs if repair.startswith(kind)]


def last_value(repairs: Sequence[str], kind: str) -> str | None:
    return next(reversed(values(repairs, kind)), None)


def first_untried(candidates: Iterable[str], repairs: Sequence[str], most: int = 8) -> str | None:
    return (
        next((repair for repair in candidates if repair not in repairs), None)
        if len(repairs) < most
        else None
    )


def half_year(moment: datetime) -> datetime:
    """Its start, as of which neighbouring commits resolve alike."""
    return datetime(moment.year, 1 if moment.month < 7 else 7, 1, tzinfo=UTC)
