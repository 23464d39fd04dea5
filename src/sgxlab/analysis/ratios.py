"""Ratios with 95% intervals. The round is the unit of evidence, never the samples inside it."""

import math
import statistics
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from scipy.special import stdtrit

Round = tuple[str, int]
"""A host and a round's number, so that a pair never crosses hosts."""

_LARGEST_LOGARITHM = 700.0  # Beyond it a float overflows, and JSON has no infinity.


@dataclass(frozen=True)
class Ratio:
    value: float
    low: float | None
    high: float | None
    logarithms: Mapping[Round, float]
    """Of each paired round's ratio."""

    @property
    def pairs(self) -> int:
        return len(self.logarithms)

    @property
    def resolved(self) -> bool:
        return self.low is not None and self.high is not None and not self.low <= 1 <= self.high


def paired_ratio(medians: Mapping[Round, float], baseline: Mapping[Round, float]) -> Ratio | None:
    """The geometric mean of the shared rounds' ratios, with Student's t on their logarithms."""
    shared = [round for round in medians if round in baseline]
    if any(medians[round] <= 0 or baseline[round] <= 0 for round in shared):
        return None
    return _from_logarithms({r: math.log(medians[r]) - math.log(baseline[r]) for r in shared})


def mean_ratio(ratios: Sequence[Ratio]) -> Ratio | None:
    """The geometric mean of several ratios, over the rounds that have them all.

    Cases of one visit share its noise, so they are averaged within each round first.
    """
    shared = [r for r in ratios[0].logarithms if all(r in ratio.logarithms for ratio in ratios)]
    return _from_logarithms({r: statistics.fmean(ratio.logarithms[r] for ratio in ratios) for r in shared})


def _from_logarithms(logarithms: Mapping[Round, float]) -> Ratio | None:
    count = len(logarithms)
    if count == 0:
        return None
    mean = statistics.fmean(logarithms.values())
    if count == 1:
        return Ratio(_exp(mean), None, None, logarithms)
    variance = math.fsum((value - mean) ** 2 for value in logarithms.values()) / (count - 1)
    margin = float(stdtrit(count - 1, 0.975)) * math.sqrt(variance / count)
    return Ratio(_exp(mean), _exp(mean - margin), _exp(mean + margin), logarithms)


def _exp(logarithm: float) -> float:
    return math.exp(min(logarithm, _LARGEST_LOGARITHM))
