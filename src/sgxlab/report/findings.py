"""What the comparisons say, in sentences."""

from collections import defaultdict
from dataclasses import dataclass

from sgxlab.analysis.ratios import Ratio, mean_ratio
from sgxlab.analysis.rows import Row
from sgxlab.report import wording
from sgxlab.report.groups import Group

_MOST_SEPARATE_CASES = 3


@dataclass(frozen=True)
class Finding:
    change: str
    """Such as +7.4%; empty when no difference is resolved."""
    sentence: str
    support: str
    platform: str


def findings(group: Group) -> list[Finding]:
    """A few cases get a finding each; more are averaged, as the papers report overheads."""
    contrasts: dict[tuple[str, ...], list[Row]] = defaultdict(list)
    for row in group.rows:
        if row.baseline:
            sides = _side(row, row.baseline), _side(row.baseline, row)
            contrasts[*sides, row.platform.name, row.runtime].append(row)
    return [
        _finding(group, subject, baseline, part)
        for (subject, baseline, *_), rows in contrasts.items()
        for part in ([rows] if len(rows) > _MOST_SEPARATE_CASES else [[row] for row in rows])
    ]


def _side(row: Row, other: Row) -> str:
    """What sets a row apart from the one it is compared with."""
    differing = [name for name, value in row.case.params.items() if other.case.params.get(name) != value]
    parts = [f"on {row.platform.name}"] if row.platform.name != other.platform.name else []
    if differing:
        parts.append(f"with {wording.params(row.case, differing)}")
    if row.fell_back and row.asked_runtime != other.asked_runtime:
        parts.append(f"(ran as {row.runtime})")
    return " ".join(parts) or "by default"


def _finding(group: Group, subject: str, baseline: str, rows: list[Row]) -> Finding:
    first = rows[0]
    ratios = [row.ratio for row in rows if row.ratio]
    mean = mean_ratio(ratios)
    metric = _quantity(group, rows)
    change = ""
    if mean is None:
        sentence = f"There is no {metric} {subject}: no round has every case."
    elif mean.low is None:
        sentence = f"One round cannot resolve a difference between {metric} {subject} and {baseline}."
    elif mean.resolved:
        change = wording.percent(mean.value)
        sentence = f"{subject[0].upper()}{subject[1:]}, {metric} is {_amount(mean.value)} than {baseline}."
    else:
        sentence = f"No difference resolved between {metric} {subject} and {baseline}."
    return Finding(
        change=change,
        sentence=sentence,
        support="; ".join(_support(mean, ratios)) + ".",
        platform=first.platform.name,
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
    return f"{wording.percent(ratio)[1:]} {'higher' if ratio > 1 else 'lower'}"


def _support(mean: Ratio | None, ratios: list[Ratio]) -> list[str]:
    parts = []
    if mean and mean.low is not None and mean.high is not None:
        parts.append(f"95% interval {_span(mean.low, mean.high)}, {mean.pairs} rounds")
    elif mean:
        parts.append(f"{wording.percent(mean.value)} in that round, with no interval")
    if len(ratios) > 1:
        values = [ratio.value for ratio in ratios]
        parts.append(f"{len(ratios)} cases: {_span(min(values), max(values))}")
    return parts


def _span(low: float, high: float) -> str:
    return f"{wording.percent(low)} to {wording.percent(high)}"
