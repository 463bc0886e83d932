"""Choose a release of Gradle, and a JDK that it runs on."""

from collections.abc import Sequence
from datetime import datetime

# Those that conda-forge is known to have. Gradle's own downloads come from another host.
_RELEASES = (
    *("5.3.1", "5.5.1", "5.6.4", "6.1.1", "6.2.2", "6.6.1", "6.8.2", "7.0.2", "7.4.2"),
    *("8.9.0", "8.10.2", "8.11.1", "9.0.0", "9.2.1", "9.3.1"),
)
# For each JDK: the first Gradle that runs on it, and the first that no longer does.
_RUNS_ON = {8: ((5,), (9,)), 11: ((5,), (9,)), 17: ((7, 3), None), 21: ((8, 5), None), 25: ((9, 3), None)}
_CURRENT_IN = {2019: "5.6", 2020: "6.6", 2021: "7.0", 2022: "7.4", 2023: "8.0", 2024: "8.9", 2025: "8.14"}


def _numbers(version: str) -> tuple[int, ...]:
    return tuple(map(int, version.split(".")))


def current_at(date: datetime) -> str:
    """For a project that has no wrapper."""
    return _CURRENT_IN.get(max(date.year, min(_CURRENT_IN)), _RELEASES[-1])


def nearest_releases(wanted: str) -> list[str]:
    """Within a major version, a later release runs what an earlier one did; the next one removes things."""
    numbers = _numbers(wanted)
    later = [each for each in _RELEASES if _numbers(each) >= numbers]
    earlier = [each for each in reversed(_RELEASES) if each not in later]
    same = [each for each in (*later, *earlier[:1]) if _numbers(each)[0] == numbers[0]]
    return list(dict.fromkeys([*same[:1], *later, *earlier]))


def usable_jdks(gradle: str, jdks: Sequence[int]) -> list[int]:
    numbers = _numbers(gradle)
    spans = ((jdk, *_RUNS_ON[jdk]) for jdk in jdks if jdk in _RUNS_ON)
    return [jdk for jdk, first, end in spans if first <= numbers and (end is None or numbers < end)]
