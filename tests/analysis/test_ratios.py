import math

import numpy as np
import pytest

from sgxlab.analysis.ratios import mean_ratio, paired_ratio


def rounds(*medians, host="lab1"):
    return {(host, round): median for round, median in enumerate(medians, 1)}


def test_the_interval_is_students_t_on_the_logarithms():
    # In base 2 the logarithms are 0, 1 and 2: mean 1, deviation 1. Tables give t(0.975, 2) = 4.3027.
    ratio = paired_ratio(rounds(10, 40, 20), rounds(10, 20, 5))
    margin = 4.3027 / math.sqrt(3)
    assert ratio.value == pytest.approx(2)
    assert (ratio.low, ratio.high) == pytest.approx((2 ** (1 - margin), 2 ** (1 + margin)), rel=1e-4)
    assert not ratio.resolved


def test_pairing_removes_the_drift_that_both_sides_share():
    ratio = paired_ratio(rounds(1.1, 11, 110), rounds(1, 10, 100))
    assert (ratio.low, ratio.high) == pytest.approx((1.1, 1.1))
    assert ratio.resolved


def test_equal_values_resolve_no_difference():
    assert not paired_ratio(rounds(7, 7), rounds(7, 7)).resolved


def test_one_round_gives_a_ratio_but_no_interval():
    ratio = paired_ratio(rounds(3, 100), rounds(2))
    assert (ratio.value, ratio.low, ratio.high, ratio.resolved) == (pytest.approx(1.5), None, None, False)


@pytest.mark.parametrize("medians", [rounds(1, 2, host="lab2"), rounds(0, 2), rounds(-1, -2), {}])
def test_there_is_no_ratio_across_hosts_or_of_values_that_are_not_positive(medians):
    assert paired_ratio(medians, rounds(1, 2)) is None


def test_averaging_cases_that_share_their_noise_does_not_narrow_the_interval():
    one = paired_ratio(rounds(10, 40, 20), rounds(10, 20, 5))
    mean = mean_ratio([one] * 8)
    assert (mean.low, mean.high) == pytest.approx((one.low, one.high))


def test_an_average_uses_only_rounds_that_have_every_case():
    mean = mean_ratio(
        [paired_ratio(rounds(2, 2, 99), rounds(1, 1, 1)), paired_ratio(rounds(8, 8), rounds(1, 1))]
    )
    assert (mean.value, mean.pairs) == (pytest.approx(4), 2)


@pytest.mark.parametrize("count", [3, 6])
def test_intervals_cover_the_true_ratio_95_times_in_100(count):
    noise = np.random.default_rng(1).lognormal(0, 0.1, (2000, 2, count))
    ratios = [paired_ratio(rounds(*1.074 * ours), rounds(*baseline)) for ours, baseline in noise]
    assert np.mean([ratio.low <= 1.074 <= ratio.high for ratio in ratios]) == pytest.approx(0.95, abs=0.015)
