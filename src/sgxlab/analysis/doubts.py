"""Statistical warnings about a row, each with its number. None of them removes a sample or a round."""

import math
import statistics
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from scipy.special import stdtrit

from sgxlab.analysis.ratios import Ratio, Round
from sgxlab.analysis.shapes import Modes

ENOUGH_ROUNDS = 6
_LEAST_DISTURBANCE = math.log(1.05)
_DEVIATIONS_IN_MAD = 1.4826


@dataclass(frozen=True)
class Doubt:
    kind: str
    sentence: str

    def __str__(self) -> str:
        return f"{self.kind}: {self.sentence}"


def _named(round: Round, rounds: Mapping[Round, object]) -> str:
    host, number = round
    return f"round {number}" + (f" on {host}" if any(other != host for other, _ in rounds) else "")


def _apart(ratio: float) -> str:
    return f"{abs(ratio - 1):.1%} {'above' if ratio > 1 else 'below'}"


def of_drift(drifts: Mapping[Round, float | None]) -> Iterator[Doubt]:
    if found := {round: drift for round, drift in drifts.items() if drift}:
        worst = max(found, key=lambda round: abs(math.log(found[round])))
        yield Doubt(
            "drift",
            f"In {len(found)} of {len(drifts)} trials; in {_named(worst, drifts)} the last fifth of the samples "
            f"lies {_apart(found[worst])} the first. Try a longer warmup, or turbo: off.",
        )


def of_modes(modes: Mapping[Round, Modes | None], unit: str) -> Iterator[Doubt]:
    if found := {round: both for round, both in modes.items() if both}:
        evenest = min(found, key=lambda round: abs(found[round].upper_share - 0.5))
        lower, upper, share = found[evenest]
        yield Doubt(
            "two modes",
            f"In {len(found)} of {len(modes)} trials; in {_named(evenest, modes)}, {1 - share:.0%} of the samples "
            f"lie near {lower:,.5g} and {share:.0%} near {f'{upper:,.5g} {unit}'.strip()}. "
            "The median shows only one.",
        )


def of_rounds(medians: Mapping[Round, float]) -> Iterator[Doubt]:
    count = len(medians)
    if count < 3 or min(medians.values()) <= 0:
        return
    centre = statistics.median(medians.values())
    distances = {round: abs(math.log(median / centre)) for round, median in medians.items()}
    spread = _DEVIATIONS_IN_MAD * statistics.median(distances.values())
    # The median deviation is worth about half the rounds. Calm rounds are then blamed in about 1% of rows.
    limit = max(_LEAST_DISTURBANCE, spread * float(stdtrit((count - 1) / 2, 1 - 0.01 / count)))
    for round, distance in distances.items():
        if distance > limit:
            yield Doubt(
                "disturbed round",
                f"The median of {_named(round, medians)} lies {_apart(medians[round] / centre)} "
                "the median round's. It is kept.",
            )


def of_ratio(ratio: Ratio, samples_vary: bool, precision: float | None) -> Iterator[Doubt]:
    if ratio.pairs < ENOUGH_ROUNDS:
        yield Doubt(
            "too few rounds",
            f"The ratio rests on {ratio.pairs} paired round{'s' * (ratio.pairs > 1)}; "
            f"run at least {ENOUGH_ROUNDS}.",
        )
    if ratio.margin == 0 and samples_vary:
        yield Doubt(
            "no spread",
            f"All {ratio.pairs} rounds gave the same ratio, so the interval has no width. "
            "The timer may be too coarse to show more; try a larger batch.",
        )
    if precision and ratio.margin is not None and ratio.margin > math.log1p(precision):
        yield Doubt(
            "precision not reached",
            f"After {ratio.pairs} rounds the interval reaches {math.expm1(min(ratio.margin, 20)):.2%} "
            f"from the ratio, not {100 * precision:g}%.",
        )
