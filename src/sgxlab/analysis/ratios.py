"""Ratios with 95% intervals. The round is the unit of evidence, never the samples inside it."""

import math
import statistics
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

from scipy.special import stdtr, stdtrit

from sgxlab.spec.experiment import Experiment

Round = tuple[str, int]
"""A host and a round's number, so that a pair never crosses hosts."""

ERROR_RATE = 0.05
_ROUNDING = 1e-12  # Means of equal values may differ in the last bit, with no variance to hide it.
_LARGEST_LOGARITHM = 700.0  # Beyond it a float overflows, and JSON has no infinity.


@dataclass(frozen=True)
class Ratio:
    """Student's t on logarithms."""

    logarithm: float
    standard_error: float
    freedom: float
    """Degrees of freedom. With none there is no interval."""
    logarithms: Mapping[Round, float] = field(default_factory=dict)
    """Of each paired round's ratio."""
    looks: int = 1
    """The chances that the interval has to miss. They share the 5%, as in Bonferroni's correction."""

    @property
    def value(self) -> float:
        return _exp(self.logarithm)

    @cached_property
    def margin(self) -> float | None:
        """Half the interval's width, as a logarithm."""
        if not self.freedom:
            return None
        return float(stdtrit(self.freedom, 1 - ERROR_RATE / self.looks / 2)) * self.standard_error

    @property
    def low(self) -> float | None:
        return None if self.margin is None else _exp(self.logarithm - self.margin)

    @property
    def high(self) -> float | None:
        return None if self.margin is None else _exp(self.logarithm + self.margin)

    @cached_property
    def p(self) -> float | None:
        """Two-sided, against a ratio of 1. It is below 0.05 just when the interval excludes 1."""
        if not self.freedom:
            return None
        if not self.standard_error:
            return 0.0 if self.logarithm else 1.0
        tail = float(stdtr(self.freedom, -abs(self.logarithm) / self.standard_error))
        return min(1.0, 2 * tail * self.looks)

    @property
    def pairs(self) -> int:
        return len(self.logarithms)

    @property
    def resolved(self) -> bool:
        """Taken alone, with no correction for other comparisons."""
        return self.margin is not None and abs(self.logarithm) > self.margin

    def one_of(self, count: int) -> "Ratio":
        """Widened so that `count` such intervals all cover together."""
        return replace(self, looks=self.looks * count)


def looks_of(experiment: Experiment) -> int:
    """Stopping at a narrow interval favours lucky ones; a 97.5% interval makes up for that."""
    return 2 if experiment.precision else 1


def paired_ratio(
    medians: Mapping[Round, float], baseline: Mapping[Round, float], looks: int = 1
) -> Ratio | None:
    """The geometric mean of the shared rounds' ratios."""
    shared = [round for round in medians if round in baseline]
    if any(medians[round] <= 0 or baseline[round] <= 0 for round in shared):
        return None
    return from_logarithms({r: math.log(medians[r]) - math.log(baseline[r]) for r in shared}, looks)


def unpaired_ratio(medians: Collection[float], baseline: Collection[float], looks: int = 1) -> Ratio | None:
    """The ratio of two runs' geometric means, with Welch's interval."""
    if not medians or not baseline or min(*medians, *baseline) <= 0:
        return None
    sides = [[math.log(median) for median in side] for side in (medians, baseline)]
    difference = _unless_rounding(statistics.fmean(sides[0]) - statistics.fmean(sides[1]))
    if min(map(len, sides)) < 2:
        return Ratio(difference, 0.0, 0)
    parts = [(statistics.variance(side) / len(side), len(side) - 1) for side in sides]
    variance = sum(part for part, _ in parts)
    if not variance:
        return Ratio(difference, 0.0, min(freedom for _, freedom in parts), looks=looks)
    freedom = 1 / sum((part / variance) ** 2 / freedom for part, freedom in parts)
    return Ratio(difference, math.sqrt(variance), freedom, looks=looks)


def mean_ratio(ratios: Sequence[Ratio]) -> Ratio | None:
    """The geometric mean of several ratios, over the rounds that have them all.

    Cases of one visit share its noise, so they are averaged within each round first.
    """
    shared = [r for r in ratios[0].logarithms if all(r in ratio.logarithms for ratio in ratios)]
    means = {r: statistics.fmean(ratio.logarithms[r] for ratio in ratios) for r in shared}
    return from_logarithms(means, max(ratio.looks for ratio in ratios))


def from_logarithms(logarithms: Mapping[Round, float], looks: int = 1) -> Ratio | None:
    count = len(logarithms)
    if count == 0:
        return None
    mean = _unless_rounding(statistics.fmean(logarithms.values()))
    if len(set(logarithms.values())) == 1:
        return Ratio(mean, 0.0, count - 1, logarithms, looks)
    variance = math.fsum((value - mean) ** 2 for value in logarithms.values()) / (count - 1)
    return Ratio(mean, math.sqrt(variance / count), count - 1, logarithms, looks)


def holm(ratios: Sequence[Ratio | None]) -> list[float | None]:
    """Each p, adjusted so that all those below 0.05 together hold a false one at most 5% of the time."""
    tested = sorted((ratio.p, index) for index, ratio in enumerate(ratios) if ratio and ratio.p is not None)
    adjusted: list[float | None] = [None] * len(ratios)
    highest = 0.0
    for rank, (p, index) in enumerate(tested):
        highest = adjusted[index] = max(highest, min(1.0, p * (len(tested) - rank)))
    return adjusted


def _unless_rounding(logarithm: float) -> float:
    return logarithm if abs(logarithm) > _ROUNDING else 0.0


def _exp(logarithm: float) -> float:
    return math.exp(min(logarithm, _LARGEST_LOGARITHM))
