"""Rates over tasks. Rounds of one task are not independent, so the task is the unit."""

import math
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from statistics import NormalDist
from typing import TypeAlias

from results.statistics.power import ALPHA

Interval: TypeAlias = tuple[float, float]

Z = NormalDist().inv_cdf(1 - ALPHA / 2)
_MOST_LISTED_ROUNDS = 10
_SHARE_WITH_K_ROUNDS = 0.8


def wilson_interval(rate: float, tasks: int) -> Interval:
    """With several rounds it errs wide: a task's share of passes varies no more than one pass or fail."""
    centre = rate + Z**2 / (2 * tasks)
    spread = Z * math.sqrt(rate * (1 - rate) / tasks + Z**2 / (4 * tasks**2))
    low, high = ((centre + sign * spread) / (1 + Z**2 / tasks) for sign in (-1, 1))
    return 0.0 if rate == 0 else low, 1.0 if rate == 1 else high


@dataclass(frozen=True)
class OverRounds:
    """Estimated without bias from the tasks that have at least `k` scored rounds."""

    k: int
    tasks: int
    any_passes: float
    """pass@k."""
    any_interval: Interval
    all_pass: float
    all_interval: Interval


def over_rounds(tallies: Iterable[tuple[int, int]]) -> list[OverRounds]:
    """From each task's scored and passed rounds; for every k that most of the tasks have."""
    tasks = Counter(tallies)
    rounds = sorted((scored for scored, _ in tasks.elements()), reverse=True)
    most = rounds[math.ceil(len(rounds) * _SHARE_WITH_K_ROUNDS) - 1] if rounds else 0
    return [_at(k, tasks) for k in range(1, most + 1) if k <= _MOST_LISTED_ROUNDS or k == most]


def _at(k: int, tasks: Counter[tuple[int, int]]) -> OverRounds:
    usable = [(scored, passed, count) for (scored, passed), count in tasks.items() if scored >= k]
    total = sum(count for *_, count in usable)
    none = (
        math.fsum(math.comb(n - passed, k) / math.comb(n, k) * count for n, passed, count in usable) / total
    )
    every = math.fsum(math.comb(passed, k) / math.comb(n, k) * count for n, passed, count in usable) / total
    return OverRounds(
        k, total, 1 - none, wilson_interval(1 - none, total), every, wilson_interval(every, total)
    )
