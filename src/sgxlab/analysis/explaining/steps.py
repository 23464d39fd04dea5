"""An explanation: a chain of rows, with the ratio of each to the one before it."""

import math
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from sgxlab import caveat_kinds
from sgxlab.analysis.baselines import against
from sgxlab.analysis.explaining.call_costs import CallCheck, check_calls, prices_in
from sgxlab.analysis.explaining.chains import found_chains
from sgxlab.analysis.explaining.differences import Variation, differences
from sgxlab.analysis.ratios import ERROR_RATE, Ratio, holm
from sgxlab.analysis.rows import Row
from sgxlab.caveat_kinds import Caveat
from sgxlab.runtimes.table import runtime_named
from sgxlab.spec.experiment import COUNTER_METRICS, PRICED_CALLS, Case, Experiment, Ladder, Platform

LEAST_CAUSE = math.log(1.01)
"""The order of trials or the layout of memory can make a smaller difference, however well it is resolved."""
_BARRING = {
    kind.label for kind in (caveat_kinds.EMULATED, caveat_kinds.SIMULATOR, caveat_kinds.UNEQUAL_SIZES)
}

_Trial = tuple[str, ...]


@dataclass(frozen=True)
class MeasuredStep:
    before: Row
    after: Row
    """With its ratio to `before`, or a note on why it has none."""
    differences: list[Variation]
    calls: CallCheck | None = None
    startups: tuple[float, float] | None = None
    """Before and after it, where a library OS's start is a part of the metric."""
    resolved: bool = False
    """After Holm's correction over the run's steps of this metric."""

    @property
    def ratio(self) -> Ratio | None:
        return self.after.ratio

    @property
    def harm(self) -> float:
        """As a logarithm, above 0 for a change to the worse."""
        return 0.0 if not self.ratio else self.ratio.logarithm * (1 if self.after.better == "lower" else -1)

    @property
    def is_mostly_startup(self) -> bool:
        if not self.startups:
            return False
        return self.startups[1] - self.startups[0] > abs(self.after.median - self.before.median) / 2

    @property
    def bar(self) -> Caveat | None:
        """Why it can show no cause."""
        fell_back = self.before.fell_back or self.after.fell_back
        barring = _BARRING | ({caveat_kinds.NO_ENCLAVE.label} if fell_back else set())
        return min((one for one in self.after.caveats if one.label in barring), default=None)

    @property
    def is_cause(self) -> bool:
        return self.resolved and self.harm >= LEAST_CAUSE and not self.bar


@dataclass(frozen=True)
class Explanation:
    rows: list[Row]
    steps: list[MeasuredStep]
    total: MeasuredStep | None
    missing: Mapping[str, str]
    """The steps that the host could not measure, each with why."""
    absent: list[tuple[Case, Platform]]
    """The trials of its ladder that have no result."""
    asked: tuple[Case, Platform]
    """Where it was to end."""

    @property
    def metric(self) -> str:
        return self.rows[0].metric

    @property
    def remainder(self) -> float | None:
        """The total over the product of the steps. They differ where rounds are lost or discounted."""
        if not self.total or not self.total.ratio:
            return None
        steps = math.fsum(step.ratio.logarithm for step in self.steps if step.ratio)
        return math.exp(round(self.total.ratio.logarithm - steps, 12))

    @property
    def causes(self) -> list[MeasuredStep]:
        """The largest first."""
        return sorted((step for step in self.steps if step.is_cause), key=lambda step: -step.harm)

    def share(self, step: MeasuredStep) -> float | None:
        """Of the overhead's logarithm. None unless there is an overhead."""
        total = self.total
        return step.harm / total.harm if total and total.resolved and total.harm >= LEAST_CAUSE else None


def explanations(rows: Sequence[Row], experiment: Experiment) -> list[Explanation]:
    """`rows` are not yet compared with any baseline."""
    prices = prices_in(rows) if experiment.ladders else {}
    alike: dict[tuple[str, ...], list[Row]] = defaultdict(list)
    for row in rows:
        is_price = experiment.ladders and row.case.workload in PRICED_CALLS.values()
        if not is_price and not (row.case.counters and row.metric in COUNTER_METRICS):
            alike[row.case.workload, row.metric, row.machine, row.unlike_host].append(row)

    startups = {_trial_of(row): row.median for row in rows if row.metric == "startup"}

    def step(before: Row, after: Row) -> MeasuredStep:
        compared = against(after, [before], experiment, experiment.side_by_side)
        return MeasuredStep(
            before,
            compared,
            differences(before, after),
            check_calls(before, compared, prices),
            _startups(before, after, startups),
        )

    found = []
    for own in alike.values():
        for chain, ladder in _chains(own, experiment):
            planned = _planned(ladder, experiment) if ladder else [(r.case, r.platform) for r in chain]
            present = {(row.case.key, row.platform.name) for row in chain}
            found.append(
                Explanation(
                    chain,
                    list(map(step, chain, chain[1:])),
                    step(chain[0], chain[-1]) if chain[1:] else None,
                    ladder.missing if ladder else {},
                    [
                        (case, platform)
                        for case, platform in planned
                        if (case.key, platform.name) not in present
                    ],
                    planned[-1],
                )
            )
    return _with_verdicts(found)


def _trial_of(row: Row) -> _Trial:
    return row.case.key, row.platform.name, row.runtime, row.machine, row.unlike_host


def _startups(before: Row, after: Row, startups: Mapping[_Trial, float]) -> tuple[float, float] | None:
    """A server's `time` is its client's, which begins after the start."""
    is_included = after.metric in ("time", "startup") and "run_time" in after.case.metrics
    first, second = (startups.get(_trial_of(row)) for row in (before, after))
    if not is_included or not runtime_named(after.runtime).is_library_os or first is None or second is None:
        return None
    return first, second


def _planned(ladder: Ladder, experiment: Experiment) -> list[tuple[Case, Platform]]:
    cases, platforms = (
        {one.key: one for one in experiment.cases},
        {one.name: one for one in experiment.platforms},
    )
    return [(cases[key], platforms[name]) for name, key in ladder.trials]


def _chains(rows: Sequence[Row], experiment: Experiment) -> Iterator[tuple[list[Row], Ladder | None]]:
    if not experiment.ladders:
        yield from ((chain, None) for chain in found_chains(rows, experiment))
    by_trial = {(row.platform.name, row.case.key): row for row in rows}
    for ladder in experiment.ladders:
        if chain := [by_trial[trial] for trial in ladder.trials if trial in by_trial]:
            yield chain, ladder


def _with_verdicts(found: list[Explanation]) -> list[Explanation]:
    """Ladders share their first steps, which count once. The totals are a family of their own."""

    def identity(step: MeasuredStep) -> tuple[Row, str, str]:
        return step.before, step.after.case.key, step.after.platform.name

    families: dict[tuple[str, bool], dict[tuple[Row, str, str], Ratio | None]] = defaultdict(dict)
    for one in found:
        families[one.metric, False] |= {identity(step): step.ratio for step in one.steps}
        families[one.metric, True] |= {identity(one.total): one.total.ratio} if one.total else {}
    resolved = {
        (is_total, step)
        for (_, is_total), ratios in families.items()
        for step, p in zip(ratios, holm(list(ratios.values())), strict=True)
        if p is not None and p < ERROR_RATE
    }

    def judged(step: MeasuredStep, is_total: bool = False) -> MeasuredStep:
        return replace(step, resolved=(is_total, identity(step)) in resolved)

    return [
        replace(one, steps=list(map(judged, one.steps)), total=one.total and judged(one.total, True))
        for one in found
    ]
