"""How large a difference a number of tasks can show, and how many tasks a difference needs."""

import math
from functools import cache
from statistics import NormalDist

ALPHA = 0.05
POWER = 0.8
CHANCE_DISAGREEMENT = 0.2
"""Assumed before a run: the share of tasks on which two equally good agents differ, in one round."""
FEWEST_TASKS = 6
"""With fewer, even a clean sweep has p above 0.05."""
_MOST_EXACT = 400
_NORMAL = NormalDist()


def binomial(count: int, chance: float) -> list[float]:
    if chance <= 0 or chance >= 1:
        return [float(hits == (count if chance >= 1 else 0)) for hits in range(count + 1)]
    hit, miss, orders = math.log(chance), math.log1p(-chance), math.lgamma(count + 1)
    return [
        math.exp(
            orders
            - math.lgamma(hits + 1)
            - math.lgamma(count - hits + 1)
            + hits * hit
            + (count - hits) * miss
        )
        for hits in range(count + 1)
    ]


@cache
def _most_losses(differing: int) -> int:
    """With which the sign test still favours the winner; -1 if it never can."""
    tail = 0
    for losses in range(differing + 1):
        tail += math.comb(differing, losses)
        if 2 * tail / 2**differing >= ALPHA:
            return losses - 1
    return -1


def sign_test_power(tasks: int, wins: float, losses: float) -> float:
    """The chance of finding the better agent, when it wins and loses these shares of all tasks."""
    if wins <= 0:
        return 0.0
    if tasks > _MOST_EXACT:
        spread = math.sqrt(max(wins + losses - (wins - losses) ** 2, 1e-12))
        needed = _NORMAL.inv_cdf(1 - ALPHA / 2) * math.sqrt(wins + losses) + 0.7 / math.sqrt(tasks)
        return _NORMAL.cdf(((wins - losses) * math.sqrt(tasks) - needed) / spread)
    return sum(
        chance * sum(binomial(differing, losses / (wins + losses))[: _most_losses(differing) + 1])
        for differing, chance in enumerate(binomial(tasks, wins + losses))
        if chance > 1e-9
    )


def smallest_detectable_difference(tasks: int, rounds: int = 1) -> float | None:
    """The difference in rate, from 0 to 1, that a paired comparison finds four times in five.

    None when there are too few tasks to show any. Rounds shrink chance disagreement only, so they
    help less than tasks do.
    """
    if tasks < FEWEST_TASKS:
        return None
    low, high = 0.0, 1.0
    while high - low > 0.0005:
        difference = (low + high) / 2
        losses = CHANCE_DISAGREEMENT / max(rounds, 1) * (1 - difference) / 2
        if sign_test_power(tasks, difference + losses, losses) >= POWER:
            high = difference
        else:
            low = difference
    return high


def tasks_to_detect(difference: float, mean_square: float) -> int | None:
    """How many tasks show this mean difference four times in five. `mean_square` is of the tasks' own."""
    difference = abs(difference)
    if difference < 1e-9:
        return None
    # The wins and losses that have the same ratio of signal to noise; with one round, the real ones.
    differing = min(1.0, max(mean_square, difference**2 / mean_square))
    lead = difference * math.sqrt(differing / mean_square)
    wins, losses = (differing + lead) / 2, max(0.0, (differing - lead) / 2)
    low, high = FEWEST_TASKS - 1, FEWEST_TASKS
    while sign_test_power(high, wins, losses) < POWER:
        low, high = high, high * 2
    while high - low > 1:
        middle = (low + high) // 2
        low, high = (low, middle) if sign_test_power(middle, wins, losses) >= POWER else (middle, high)
    return high
