"""A group as a table of text, which the terminal, HTML and LaTeX each lay out."""

from dataclasses import dataclass

from sgxlab.analysis.rows import Row
from sgxlab.report import wording
from sgxlab.report.groups import Group

NUMBER_HEADINGS = ("median", "p99", "ratio", "95% interval", "rounds")


@dataclass(frozen=True)
class Line:
    case: str
    platform: str
    numbers: tuple[str, ...]
    mark: str
    """Points to a note."""


@dataclass(frozen=True)
class Table:
    title: str
    conditions: str
    caveats: list[str]
    lines: list[Line]
    notes: list[str]

    @property
    def has_cases(self) -> bool:
        return any(line.case for line in self.lines)


def tabulate(group: Group) -> Table:
    notes = list(dict.fromkeys(filter(None, map(_note, group.rows))))
    lines = []
    for row in group.rows:
        mark = f" [{notes.index(_note(row)) + 1}]" if _note(row) else ""
        lines.append(Line(group.case_label(row), row.platform.name, _numbers(row), mark))
    return Table(
        title=f"{group.first.case.workload}: {group.quantity}, {group.first.better} is better",
        conditions=group.conditions,
        caveats=group.caveats,
        lines=lines,
        notes=[f"[{index}] {note}" for index, note in enumerate(notes, 1)],
    )


def _numbers(row: Row) -> tuple[str, ...]:
    ratio, interval = "baseline" if row.is_baseline else "-", "-"
    if row.ratio:
        ratio = wording.ratio(row.ratio.value)
        if row.ratio.low is not None and row.ratio.high is not None:
            interval = f"{wording.ratio(row.ratio.low)} to {wording.ratio(row.ratio.high)}"
    return wording.number(row.median), wording.number(row.p99), ratio, interval, str(len(row.medians))


def _note(row: Row) -> str:
    if row.note:
        return f"No ratio: {row.note}."
    if row.ratio and row.ratio.pairs < len(row.medians):
        return f"The ratio rests on {wording.count(row.ratio.pairs, 'paired round')}."
    return ""
