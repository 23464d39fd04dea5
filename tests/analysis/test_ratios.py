import math
from types import SimpleNamespace

import numpy as np
import pytest
from scipy import stats

from sgxlab.analysis.ratios import holm, mean_ratio, paired_ratio, unpaired_ratio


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
    assert not unpaired_ratio([6.0] * 5, [6.0] * 6).resolved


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


def test_p_is_that_of_the_paired_t_test():
    ours, baseline = [10, 40, 20, 33], [10, 20, 5, 21]
    expected = stats.ttest_rel(np.log(ours), np.log(baseline)).pvalue
    assert paired_ratio(rounds(*ours), rounds(*baseline)).p == pytest.approx(expected)


def test_an_unpaired_interval_is_welchs():
    ours, baseline = [10, 40, 20, 33], [10, 11, 9]
    expected = stats.ttest_ind(np.log(ours), np.log(baseline), equal_var=False).confidence_interval()
    ratio = unpaired_ratio(ours, baseline)
    assert (ratio.low, ratio.high) == pytest.approx(np.exp(expected))


def test_holms_correction_steps_down_and_never_reorders():
    tested = [p and SimpleNamespace(p=p) for p in (0.01, 0.04, None, 0.03, 0.005)]
    assert holm(tested) == pytest.approx([0.03, 0.06, None, 0.06, 0.02])
