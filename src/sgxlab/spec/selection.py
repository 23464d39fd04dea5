"""Finds what a paper's selectors name in an experiment."""

from dataclasses import dataclass

from sgxlab.spec.experiment import Case, Experiment
from sgxlab.spec.factors import levels_of
from sgxlab.spec.paper import Selector


@dataclass(frozen=True, eq=False)
class Cell:
    """A row that an experiment plans, whether or not it has been measured."""

    case: Case
    platform: str
    metric: str

    @property
    def key(self) -> tuple[str, str, str]:
        return self.case.key, self.platform, self.metric

    @property
    def coordinates(self) -> dict[str, str]:
        return _of_case(self.case) | {"platform": self.platform, "metric": self.metric}


def _of_case(case: Case) -> dict[str, str]:
    labels = {name: level.label for name, level in levels_of(case.params, case.labels).items()}
    return labels | {"workload": case.workload}


def may_need(case: Case, selector: Selector) -> bool:
    return all(value in selector.get(name, [value]) for name, value in _of_case(case).items())


def cells(experiment: Experiment, selector: Selector) -> list[Cell]:
    planned = (
        Cell(case, platform.name, metric)
        for case in experiment.cases
        if may_need(case, selector)
        for metric in case.metrics
        for platform in experiment.platforms
    )
    return [
        cell for cell in planned if all(cell.coordinates.get(name) in selector[name] for name in selector)
    ]


def counterpart(cell: Cell, candidates: list[Cell], differing: Selector) -> Cell | None:
    """The one candidate that agrees with the cell on all else that both have."""
    own = {name: value for name, value in cell.coordinates.items() if name not in differing}
    alike = [
        c for c in candidates if all(own.get(name, value) == value for name, value in c.coordinates.items())
    ]
    return alike[0] if len(alike) == 1 else None
