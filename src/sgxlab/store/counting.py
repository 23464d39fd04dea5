"""Which visits and attempts count. Summaries and the samples/ folder both follow this one rule."""

from collections.abc import Iterable
from dataclasses import dataclass

from sgxlab.store.records import Attempt, Visit


@dataclass(frozen=True)
class Trial:
    """A trial's attempt, with the visit that it belongs to."""

    visit: Visit
    index: int

    @property
    def attempt(self) -> Attempt:
        return self.visit.attempts[self.index]


def in_order(visits: Iterable[Visit]) -> list[Visit]:
    return sorted(visits, key=lambda v: (v.round, v.host, v.round_attempt, v.started, v.id))


def counted_visits(visits: Iterable[Visit]) -> list[Visit]:
    """For each round and host, the visits of the highest attempt at that round."""
    ordered = in_order(visits)
    highest = {(visit.round, visit.host): visit.round_attempt for visit in ordered}
    return [visit for visit in ordered if visit.round_attempt == highest[visit.round, visit.host]]


def counted_trials(visits: Iterable[Visit]) -> list[Trial]:
    """For each round and host, the last ok attempt at each trial."""
    last = {
        (visit.round, visit.host, visit.platform, attempt.key): Trial(visit, index)
        for visit in counted_visits(visits)
        for index, attempt in enumerate(visit.attempts)
        if attempt.status == "ok"
    }
    return list(last.values())
