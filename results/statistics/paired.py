"""Test and measure the difference between two agents, from their difference on each task."""

import math
from collections import Counter, defaultdict
from collections.abc import Sequence
from fractions import Fraction
from statistics import NormalDist
from typing import Literal, NamedTuple

from results.statistics.power import ALPHA, binomial
from results.statistics.rates import Interval, Z

_NEGLIGIBLE = 1e-18
_MOST_STEPS = 5_000_000
_MOST_ROUNDS = 100_000


class PairedTest(NamedTuple):
    p_value: float
    name: Literal["exact sign test", "exact sign-flip test", "sign-flip test, normal approximation"]


def paired_test(differences: Sequence[float]) -> PairedTest:
    """Two-sided. If the agents are alike, each task's difference could as well have had the other sign."""
    # Differences are ratios of counts of rounds. As whole steps, their sums can tie exactly.
    ratios = [
        (Fraction(difference).limit_denominator(_MOST_ROUNDS), count)
        for difference, count in Counter(differences).items()
    ]
    scale = math.lcm(*(ratio.denominator for ratio, _ in ratios))
    sizes: Counter[int] = Counter()
    for ratio, count in ratios:
        if ratio:
            sizes[int(abs(ratio) * scale)] += count
    lead = abs(sum(int(ratio * scale) * count for ratio, count in ratios))
    against = (sum(size * count for size, count in sizes.items()) - lead) // 2
    if len(sizes) <= 1:
        return PairedTest(_sign_test(sizes.total(), against // min(sizes, default=1)), "exact sign test")
    sums = _sums_of_flipped(sizes, against)
    if sums is None:
        spread = math.hypot(*differences)
        return PairedTest(
            2 * NormalDist().cdf(-lead / scale / spread), "sign-flip test, normal approximation"
        )
    return PairedTest(
        min(1.0, 2 * max(math.fsum(sums.values()), 0.5 ** sizes.total())), "exact sign-flip test"
    )


def _sign_test(differing: int, losses: int) -> float:
    ways = total = 1
    for fewer in range(losses):
        ways = ways * (differing - fewer) // (fewer + 1)
        total += ways
    return min(1.0, 2 * total / (1 << differing))


def _sums_of_flipped(sizes: Counter[int], most: int) -> dict[int, float] | None:
    """The chance of each sum up to `most`, when each difference is taken or not by a coin."""
    sums, steps = {0: 1.0}, 0
    for size, count in sizes.items():
        taken = [(size * hits, chance) for hits, chance in enumerate(binomial(count, 0.5))]
        taken = [(added, chance) for added, chance in taken if chance > _NEGLIGIBLE]
        steps += len(sums) * len(taken)
        if steps > _MOST_STEPS:
            return None
        wider: dict[int, float] = defaultdict(float)
        for total, so_far in sums.items():
            for added, chance in taken:
                if total + added <= most:
                    wider[total + added] += so_far * chance
        sums = {total: chance for total, chance in wider.items() if chance > _NEGLIGIBLE}
    return sums


def can_tell_apart(first: Sequence[float], second: Sequence[float]) -> bool:
    """What `paired_test` concludes from two agents' rates, without its cost where that is in no doubt."""
    spread = math.dist(first, second)
    if spread >= 3:
        score = abs(sum(first) - sum(second)) / spread
        if abs(score - Z) > 0.1 + 1 / spread:
            return score > Z
    return paired_test([one - other for one, other in zip(first, second, strict=True)]).p_value < ALPHA


def difference_interval(differences: Sequence[float], p_value: float) -> Interval:
    """Bonett and Price's: one task won and one lost are added. It holds 0 whenever the test allows 0."""
    tasks = len(differences) + 2
    centre = math.fsum(differences) / tasks
    variance = (math.fsum(each**2 for each in differences) + 2) / tasks - centre**2
    spread = Z * math.sqrt(variance / tasks)
    low, high = max(-1.0, centre - spread), min(1.0, centre + spread)
    return (min(low, 0.0), max(high, 0.0)) if p_value >= ALPHA else (low, high)
