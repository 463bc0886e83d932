"""Timestamps as trackers and spreadsheets write them, with their uncertainty kept."""

import re
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

# Day, month and year, in some order. With less, the parser would fill in the rest.
_WHOLE_DATE = re.compile(r"(\d+)([/. -])\w+\2\d+\b")
_FURTHEST_EAST, _FURTHEST_WEST = timedelta(hours=14), timedelta(hours=12)


@dataclass(frozen=True, order=True)
class Moment:
    """Every instant that a timestamp could mean: it may lack a zone, or read as either of two dates."""

    earliest: datetime
    latest: datetime

    def is_surely_before(self, instant: datetime) -> bool:
        return self.latest < instant

    def is_surely_after(self, instant: datetime) -> bool:
        return self.earliest > instant


def parse_moment(text: object, *, utc: bool = False) -> Moment | None:
    """None if `text` is no timestamp. `utc` says that one without a zone is in UTC."""
    if not isinstance(text, str) or not 0 < len(text.strip()) <= 40:
        return None
    readings = _readings(text.strip().replace(" UTC", "+00:00"))
    if not readings:
        return None
    earliest, latest = min(readings), max(readings)
    if earliest.tzinfo:
        return Moment(earliest, latest)
    try:
        if ":" not in text:
            latest += timedelta(days=1)
        if not utc:
            earliest, latest = earliest - _FURTHEST_EAST, latest + _FURTHEST_WEST
    except OverflowError:
        return None
    return Moment(earliest.replace(tzinfo=UTC), latest.replace(tzinfo=UTC))


def _readings(text: str) -> list[datetime]:
    with suppress(ValueError):
        return [datetime.fromisoformat(text)]
    if (date := _WHOLE_DATE.match(text)) is None:
        return []
    from dateutil.parser import parse

    # Only with slashes do some countries put the month first.
    orders = [False] if len(date[1]) == 4 else [True, False] if date[2] == "/" else [True]
    try:
        return [parse(text, dayfirst=day_first) for day_first in orders]
    except (ValueError, OverflowError):
        return []
