"""Computes our number for a paper's claim."""

import math
import statistics
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from sgxlab.analysis.completeness import Completeness
from sgxlab.analysis.ratios import Ratio, Round, from_logarithms, looks_of, paired_ratio, unpaired_ratio
from sgxlab.analysis.rows import Row
from sgxlab.spec.experiment import Experiment
from sgxlab.spec.load import describe_case
from sgxlab.spec.paper import Claim, Item, Selector
from sgxlab.spec.selection import Cell, cells, counterpart

Medians = Mapping[Round, float]


class NoAnswer(Exception):
    """`lasting` if running it again on this host would not help."""

    def __init__(self, reason: str, lasting: bool = False) -> None:
        super().__init__(reason)
        self.lasting = lasting


@dataclass(frozen=True)
class Measured:
    """One experiment's results on one kind of host."""

    experiment: Experiment
    rows: list[Row]
    completeness: Completeness

    def row(self, cell: Cell) -> Row:
        found = [row for row in self.rows if (row.case.key, row.platform.name, row.metric) == cell.key]
        what = f"{describe_case(cell.case)} on {cell.platform}"
        if len(found) > 1:
            raise NoAnswer(f"{what} ran under more than one runtime.", lasting=True)
        if found:
            return found[0]
        beside = [row for row in self.rows if (row.case.key, row.platform.name) == cell.key[:2]]
        for caveat in sorted(caveat for row in beside for caveat in row.caveats):
            if caveat.label == f"{cell.metric} unavailable":
                raise NoAnswer(f"{cell.metric} is unavailable. {caveat.sentence}", lasting=True)
        for problem in self.completeness.problems:
            if problem.platform == cell.platform and (not problem.cases or cell.case in problem.cases):
                raise NoAnswer(f"{what}: {problem.status}: {problem.reason}", problem.status == "skipped")
        raise NoAnswer(f"{what} gave no sample of {cell.metric}.")

    def counterpart(self, cell: Cell, selector: Selector) -> Cell:
        if found := counterpart(cell, cells(self.experiment, selector), selector):
            return found
        raise NoAnswer(
            f"The experiment has no single counterpart to {describe_case(cell.case)}.", lasting=True
        )


@dataclass(frozen=True)
class Answer:
    estimates: list[Ratio]
    """One, or with `each` one for every row. A number with a unit is its ratio to 1."""
    rows: list[Row]
    """All that went into them."""


def answer(item: Item, claim: Claim, ours: Measured, other: Measured) -> Answer:
    """`other` is the claim's `over_experiment`, or `ours` again."""
    chosen = cells(ours.experiment, item.rows | claim.of)
    if not chosen:
        raise NoAnswer("The experiment as it ran has no such case.", lasting=True)
    used: list[Row] = []

    def medians(measured: Measured, cell: Cell) -> Medians:
        used.append(row := measured.row(cell))
        if claim.number.unit not in (None, row.unit):
            raise NoAnswer(f"Ours is in {row.unit}, not in {claim.number.unit}.", lasting=True)
        if not claim.minus:
            return row.medians
        used.append(cost := measured.row(measured.counterpart(cell, claim.minus)))
        return {r: median - cost.medians[r] for r, median in row.medians.items() if r in cost.medians}

    looks = max(looks_of(ours.experiment), looks_of(other.experiment))
    estimates = []
    for group in [[cell] for cell in chosen] if claim.each else [chosen]:
        above = _mean_in_each_round([medians(ours, cell) for cell in group])
        if claim.number.unit is not None:
            estimate = from_logarithms({round: math.log(value) for round, value in above.items()}, looks)
        else:
            below = _mean_in_each_round([medians(other, other.counterpart(c, claim.over)) for c in group])
            if claim.over_experiment:
                estimate = unpaired_ratio(above.values(), below.values(), looks)
            else:
                estimate = paired_ratio(above, below, looks)
        if estimate is None:
            raise NoAnswer("No round has all the trials that it needs.")
        estimates.append(estimate)
    return Answer([estimate.one_of(len(estimates)) for estimate in estimates], used)


def _mean_in_each_round(rows: Sequence[Medians]) -> Medians:
    shared = [round for round in rows[0] if all(round in row for row in rows)]
    if any(row[round] <= 0 for row in rows for round in shared):
        raise NoAnswer("A round's median is zero or negative.")
    return {round: statistics.geometric_mean([row[round] for row in rows]) for round in shared}
