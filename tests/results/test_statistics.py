import itertools
import math
import random
from statistics import fmean

import numpy
import pytest
from scipy import stats

from results.scoring.leaderboard import pareto_front
from results.statistics import power
from results.statistics.paired import can_tell_apart, difference_interval, paired_test
from results.statistics.rates import over_rounds, wilson_interval


def rates(dice, tasks, rounds, skill):
    """Tasks differ much in difficulty, so rounds of one task mostly agree."""
    return [fmean(dice.random() < skill(hardness) for _ in range(rounds)) for hardness in tasks]


@pytest.mark.parametrize(("passed", "tasks"), [(0, 1), (0, 3), (3, 3), (1, 8), (17, 40), (999, 1000)])
def test_the_interval_is_wilsons(passed, tasks):
    expected = stats.binomtest(passed, tasks).proportion_ci(method="wilson")
    assert wilson_interval(passed / tasks, tasks) == pytest.approx(tuple(expected))


@pytest.mark.parametrize(("wins", "losses"), [(3, 0), (8, 0), (1, 1), (2, 7), (30, 14), (900, 1000)])
@pytest.mark.parametrize("size", [1, 1 / 3])
def test_one_size_of_difference_is_the_sign_test(wins, losses, size):
    test = paired_test([size] * wins + [-size] * losses + [0.0] * 4)
    assert test == (pytest.approx(stats.binomtest(wins, wins + losses).pvalue), "exact sign test")


def test_no_difference_at_all_has_p_of_one():
    assert paired_test([0.0, 0.0]).p_value == 1


@pytest.mark.parametrize("seed", range(12))
def test_uneven_rounds_match_a_full_permutation_test(seed):
    dice = random.Random(seed)
    differences = [dice.randint(0, 3) / 3 - dice.randint(0, n) / n for n in dice.choices([1, 2, 3, 5], k=11)]
    whole = numpy.round(numpy.array(differences) * 30)
    expected = stats.permutation_test((whole,), numpy.sum, permutation_type="samples", n_resamples=numpy.inf)
    assert paired_test(differences).p_value == pytest.approx(expected.pvalue)


def test_too_many_sizes_to_sum_exactly_are_approximated_and_say_so():
    dice = random.Random(1)
    differences = [dice.randint(-n, n) / n for n in dice.choices(range(1, 24), k=600)]
    test = paired_test(differences)
    assert "approximation" in test.name
    assert test.p_value == pytest.approx(stats.ttest_1samp(differences, 0).pvalue, abs=0.01)


@pytest.mark.parametrize("rounds", [1, 3])
def test_the_leaderboards_short_cut_agrees_with_the_test(rounds):
    dice = random.Random(rounds)
    for _ in range(300):
        tasks = [dice.random() for _ in range(dice.randint(15, 120))]
        a, b = rates(dice, tasks, rounds, lambda x: x**0.7), rates(dice, tasks, rounds, lambda x: x)
        exact = paired_test([one - other for one, other in zip(a, b, strict=True)])
        assert can_tell_apart(a, b) == (exact.p_value < 0.05)


@pytest.mark.parametrize(
    ("count", "rounds", "handicap"), [(8, 1, 1), (8, 5, 2), (30, 1, 2), (30, 3, 1), (80, 1, 4)]
)
def test_intervals_cover_the_truth_and_equals_are_rarely_told_apart(count, rounds, handicap):
    dice, trials = random.Random(count * rounds), 1000
    # The first two moments of this distribution of tasks are the two agents' true rates.
    true_a, true_b = stats.beta.moment(1, 0.5, 0.5), stats.beta.moment(handicap, 0.5, 0.5)
    rate_covered = difference_covered = told_apart = 0
    for _ in range(trials):
        tasks = [dice.betavariate(0.5, 0.5) for _ in range(count)]
        a, b = rates(dice, tasks, rounds, lambda x: x), rates(dice, tasks, rounds, lambda x: x**handicap)
        low, high = wilson_interval(fmean(b), count)
        rate_covered += low <= true_b <= high
        differences = [one - other for one, other in zip(a, b, strict=True)]
        p_value = paired_test(differences).p_value
        low, high = difference_interval(differences, p_value)
        difference_covered += low <= true_a - true_b <= high
        told_apart += p_value < 0.05
    print(f"\n{count} tasks, {rounds} rounds: {rate_covered}, {difference_covered}, {told_apart} of {trials}")
    assert rate_covered / trials > 0.92
    assert difference_covered / trials > 0.93
    assert handicap > 1 or told_apart / trials <= 0.05


def test_the_interval_of_a_difference_holds_zero_whenever_the_test_allows_it():
    for wins, losses, ties in itertools.product(range(1, 14), range(5), (0, 3, 30)):
        differences = [1.0] * wins + [-1.0] * losses + [0.0] * ties
        p_value = paired_test(differences).p_value
        low, high = difference_interval(differences, p_value)
        assert low <= fmean(differences) <= high
        assert (low <= 0 <= high) == (p_value >= 0.05)


def test_pass_at_k_is_the_mean_over_every_choice_of_rounds():
    tasks = ["PFFF", "PPFF", "PPPP", "FFFF", "PPPFF", "PF"]
    found = over_rounds((len(task), task.count("P")) for task in tasks)
    assert [(each.k, each.tasks) for each in found] == [(1, 6), (2, 6), (3, 5), (4, 5)]
    for each in found:
        choices = [list(itertools.combinations(task, each.k)) for task in tasks if len(task) >= each.k]
        assert each.any_passes == pytest.approx(fmean(fmean("P" in one for one in own) for own in choices))
        assert each.all_pass == pytest.approx(fmean(fmean("F" not in one for one in own) for own in choices))


@pytest.mark.parametrize(("tasks", "rounds"), [(12, 1), (60, 1), (60, 3), (500, 1)])
def test_the_smallest_detectable_difference_is_found_four_times_in_five(tasks, rounds):
    dice, gap, trials = random.Random(tasks), power.smallest_detectable_difference(tasks, rounds), 400
    chance = power.CHANCE_DISAGREEMENT / 2

    def difference():
        if dice.random() < gap:
            return 1.0
        return fmean(dice.choices([1, -1, 0], [chance, chance, 1 - 2 * chance], k=rounds))

    found = sum(paired_test([difference() for _ in range(tasks)]).p_value < 0.05 for _ in range(trials))
    assert 0.74 < found / trials < 0.9


def test_five_tasks_can_show_nothing():
    assert power.smallest_detectable_difference(5, rounds=100) is None


def test_tasks_needed_agree_with_the_power_of_the_sign_test():
    tasks = power.tasks_to_detect(0.2, 0.4)  # It wins three tasks in ten, and loses one.
    exact = math.fsum(
        stats.binom.pmf(differing, tasks, 0.4)
        * stats.binom.cdf(stats.binom.ppf(0.025, differing, 0.5) - 1, differing, 0.25)
        for differing in range(1, tasks + 1)
    )
    assert exact == pytest.approx(0.8, abs=0.015)
    assert power.tasks_to_detect(0, 0.4) is None


def test_the_pareto_front_keeps_equals_and_leaves_out_the_unknown():
    points = {"best": (0.9, 2), "twin": (0.9, 2), "cheap": (0.5, 1), "dear": (0.9, 3), "unknown": (1, None)}
    assert pareto_front(points) == {"best": True, "twin": True, "cheap": True, "dear": False}
