"""What the comparisons say, in sentences."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from sgxlab.analysis.ratios import ERROR_RATE, Ratio, holm, mean_ratio
from sgxlab.analysis.rows import Row
from sgxlab.analysis.warnings import TWO_KINDS, named
from sgxlab.report.model import wording
from sgxlab.report.model.groups import Group
from sgxlab.spec.experiment import Case, Scalar

_MOST_SEPARATE_CASES = 3


@dataclass(frozen=True)
class Finding:
    group: Group
    platform: str
    topic: str
    """What was compared, but for the platform."""
    name: str
    """All that tells it from the other findings."""
    ratio: Ratio | None
    resolved: bool
    """After the correction for all the report's findings."""
    sentence: str
    support: str
    is_uneven: bool = False
    """Whether a side has two kinds of round."""

    @property
    def change(self) -> str:
        """Such as +7.4%; empty when no difference is resolved."""
        return wording.change(self.ratio.value) if self.ratio and self.resolved else ""

    @property
    def size(self) -> float:
        """Halving counts as much as doubling."""
        return abs(self.ratio.logarithm) if self.ratio else 0

    @property
    def is_worse(self) -> bool:
        return self.ratio is not None and (self.ratio.value > 1) == (self.group.first.better == "lower")


@dataclass(frozen=True)
class _Contrast:
    group: Group
    subject: str
    baseline: str
    rows: list[Row]


def findings(groups: Sequence[Group]) -> list[Finding]:
    """Takes all of a report's groups, since each finding is corrected for the others."""
    contrasts = [contrast for group in groups for contrast in _contrasts(group)]
    means = [mean_ratio([row.ratio for row in contrast.rows if row.ratio]) for contrast in contrasts]
    return list(map(_finding, contrasts, means, holm(means)))


def headline(found: Sequence[Finding]) -> str:
    resolved = [finding for finding in found if finding.resolved]
    comparisons = wording.count(len(found), "comparison")
    if not resolved:
        return f"No difference resolved in {comparisons}."
    worse = sum(finding.is_worse for finding in resolved)
    sides = {"worse": worse, "better": len(resolved) - worse}
    split = " and ".join(f"{amount:,} for the {side}" for side, amount in sides.items() if amount)
    return f"A difference is resolved in {len(resolved):,} of {comparisons}: {split}."


def _contrasts(group: Group) -> Iterator[_Contrast]:
    """A few cases get a finding each; more are averaged, as the papers report overheads."""
    contrasts: dict[tuple[str, ...], list[Row]] = defaultdict(list)
    for row in group.rows:
        if row.baseline:
            sides = _side(row, row.baseline), _side(row.baseline, row)
            contrasts[*sides, row.platform.name, row.runtime].append(row)
    for (subject, baseline, *_), rows in contrasts.items():
        for part in [rows] if len(rows) > _MOST_SEPARATE_CASES else [[row] for row in rows]:
            yield _Contrast(group, subject, baseline, part)


def _side(row: Row, other: Row) -> str:
    """What sets a row apart from the one it is compared with."""
    differing = [name for name, value in row.case.params.items() if other.case.params.get(name) != value]
    parts = [f"on {row.platform.name}"] if row.platform.name != other.platform.name else []
    if row.case.workload != other.case.workload:
        parts.insert(0, f"in {row.case.workload}")
    if row.unlike_host != other.unlike_host:
        parts = [*parts, f"on the host {row.unlike_host}"] if not parts else [*parts, f"of {row.unlike_host}"]
    if differing:
        parts.append(f"with {wording.params(row.case, differing)}")
    if row.fell_back and row.asked_runtime != other.asked_runtime:
        parts.append(f"(ran as {row.runtime})")
    return " ".join(parts) or "by default"


def _finding(contrast: _Contrast, mean: Ratio | None, p_adjusted: float | None) -> Finding:
    group, subject, baseline, rows = contrast.group, contrast.subject, contrast.baseline, contrast.rows
    metric = _quantity(group, rows)
    # A finding about one row must not claim what that row's table denies.
    resolved = p_adjusted is not None and p_adjusted < ERROR_RATE and (len(rows) > 1 or rows[0].resolved)
    if mean is None:
        sentence = f"There is no {metric} {subject}: no round has every case."
    elif mean.low is None:
        sentence = f"One round cannot resolve a difference between {metric} {subject} and {baseline}."
    elif resolved:
        sentence = f"{wording.capitalized(subject)}, {metric} is {_amount(mean.value)} {baseline}."
    else:
        sentence = f"No difference resolved between {metric} {subject} and {baseline}."
        if mean.leaves_a_large_slowdown_open(group.first.better):
            sentence += " These rounds cannot rule out that it is much worse."
    sides = [side for row in rows for side in (row, row.baseline) if side]
    if uneven := [
        (side, warning) for side in sides for warning in side.warnings if warning.kind == TWO_KINDS
    ]:
        side, warning = uneven[0]
        sentence += f" {wording.case_name(side.case)} on {side.platform.name} is uneven. {warning.sentence}"
    support = _interval(mean) + _cases(group, rows) + _left_out(mean, sides)
    if mean and mean.resolved and not resolved:
        support.append(
            "Only the uncorrected interval excludes zero; after Holm's correction, it may be chance."
        )
    shared = [n for n in group.swept if len({repr(row.case.params.get(n)) for row in rows}) == 1]
    scope = [wording.params(rows[0].case, shared), f"mean of {len(rows):,}" * (len(rows) > 1)]
    topic = ", ".join(filter(None, [group.title, *scope]))
    name = (
        f"{group.subject}: {metric} {subject.removeprefix(f'in {group.first.case.workload}').strip()}".strip()
    )
    return Finding(
        group, rows[0].platform.name, topic, name, mean, resolved, sentence, " ".join(support), bool(uneven)
    )


def _quantity(group: Group, rows: list[Row]) -> str:
    """The metric, with whatever both sides share that other findings of the group do not."""
    row, baseline = rows[0], rows[0].baseline or rows[0]
    shared = [
        name
        for name in group.swept
        if all(other.case.params.get(name) == baseline.case.params.get(name) for other in rows)
    ]
    scope = [wording.params(row.case, shared)]
    if len(group.platforms) > 1 and row.platform.name == baseline.platform.name:
        scope.append(row.platform.name)
    if row.fell_back and row.asked_runtime == baseline.asked_runtime and not group.one_runtime:
        scope.append(f"ran as {row.runtime}")
    quantity = f"average {row.metric}" if len(rows) > 1 else row.metric
    return f"{quantity} ({', '.join(filter(None, scope))})" if any(scope) else quantity


def _amount(ratio: float) -> str:
    if ratio >= 10:
        return f"{wording.change(ratio)[:-1]} times as high as"
    return f"{wording.percent(ratio)[1:]} {'higher' if ratio > 1 else 'lower'} than"


def _interval(mean: Ratio | None) -> list[str]:
    if mean and mean.low is not None and mean.high is not None:
        rounds = f"{mean.rounds} rounds{', unpaired' * bool(mean.sides)}"
        return [f"95% interval {wording.change_interval(mean)}, {rounds}."]
    return [f"{wording.change(mean.value)} in that round, with no interval."] if mean else []


def _cases(group: Group, rows: list[Row]) -> list[str]:
    """An average can hide cases that differ much more, or in opposite directions."""
    values = {row: row.ratio.value for row in rows if row.ratio}
    if len(values) < 2:
        return []
    varied = [name for name in group.swept if len({repr(row.case.params.get(name)) for row in rows}) > 1]
    low, high = (
        f"{wording.change(values[row])} ({wording.params(row.case, varied) or 'defaults'})"
        for row in (min(values, key=values.__getitem__), max(values, key=values.__getitem__))
    )
    absent = [wording.params(case, varied or case.params) for case in _absent_cases(group, rows)]
    cases = f"{len(rows):,} of {len(rows) + len(absent):,}" if absent else f"{len(rows):,}"
    spread = f"{cases} cases, {sum(row.resolved for row in rows):,} of them resolved, from {low} to {high}."
    return [spread, *([f"Missing: {wording.listed(absent)}."] if absent else [])]


def _absent_cases(group: Group, rows: list[Row]) -> list[Case]:
    """Those that the same comparison was planned for."""
    names = {"runtime", *(group.experiment.baseline if group.experiment else ())}

    def levels(case: Case) -> dict[str, Scalar]:
        return {name: value for name, value in case.params.items() if name in names}

    present, compared = {row.case.key for row in rows}, [levels(row.case) for row in rows]
    return [case for case in group.planned if case.key not in present and levels(case) in compared]


def _left_out(mean: Ratio | None, sides: list[Row]) -> list[str]:
    said = (
        [f"Discounted, as far from the others: {named(mean.discounted)}."] if mean and mean.discounted else []
    )
    if timeouts := sum(len(side.setbacks.timeouts) for side in sides):
        said.append(f"It leaves out {wording.count(timeouts, 'trial')} that timed out.")
    return said
