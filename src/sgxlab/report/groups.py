"""The rows that share a table and a figure."""

from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property

from sgxlab.analysis import caveats
from sgxlab.analysis.rows import Row
from sgxlab.report import wording


@dataclass(frozen=True)
class Group:
    """One metric of one workload on one kind of machine."""

    rows: list[Row]

    @property
    def first(self) -> Row:
        return self.rows[0]

    @property
    def title(self) -> str:
        place = f" on {self.first.unlike_host}" if self.first.unlike_host else ""
        return f"{self.first.case.workload}{place}: {self.first.metric}"

    @property
    def quantity(self) -> str:
        return f"{self.first.metric} ({self.first.unit or 'no unit'})"

    @cached_property
    def platforms(self) -> list[str]:
        return list(dict.fromkeys(row.platform.name for row in self.rows))

    @cached_property
    def swept(self) -> list[str]:
        """The parameters that tell its cases apart."""
        names = dict.fromkeys(name for row in self.rows for name in row.case.params)
        return [name for name in names if len({repr(row.case.params.get(name)) for row in self.rows}) > 1]

    @cached_property
    def caveats(self) -> list[str]:
        return caveats.labels(caveat for row in self.rows for caveat in row.caveats)

    @cached_property
    def one_runtime(self) -> bool:
        return len({(row.asked_runtime, row.runtime) for row in self.rows}) == 1

    @cached_property
    def conditions(self) -> str:
        """What all its rows have in common."""
        case = self.first.case
        shared = wording.params(case, (name for name in case.params if name not in self.swept))
        return _with_fallback(shared, self.first) if self.one_runtime else shared

    def case_label(self, row: Row) -> str:
        label = wording.params(row.case, self.swept)
        if self.one_runtime:
            return label or ("defaults" if self.swept else "")
        return _with_fallback(label, row) or row.runtime


def _with_fallback(label: str, row: Row) -> str:
    return f"{label} (ran as {row.runtime})".lstrip() if row.fell_back else label


def group_rows(rows: list[Row]) -> list[Group]:
    groups: dict[tuple[str, ...], list[Row]] = defaultdict(list)
    for row in rows:
        groups[row.case.workload, row.metric, row.unit, row.better, row.machine, row.unlike_host].append(row)
    return [Group(members) for members in groups.values()]
