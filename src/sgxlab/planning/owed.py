"""Which trials a host still owes a run."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Set
from dataclasses import dataclass, field

from sgxlab.planning.order import case_order, visit_order
from sgxlab.spec.experiment import AddedRounds, Case, Experiment, Platform
from sgxlab.store.records import Visit

Trials = Set[tuple[str, str]]
"""Each is a platform's name and a case's key."""


@dataclass(frozen=True)
class OwedVisit:
    round: int
    round_attempt: int
    platform: Platform
    cases: list[Case]


@dataclass(frozen=True)
class Standing:
    """A host as it is now."""

    host: str
    boot_id: str
    state: str = ""
    out_elsewhere: Mapping[int, int] = field(default_factory=dict)
    """By round, the highest attempt that another host was sent and may yet hand in."""

    def can_continue(self, earlier: Iterable[Visit]) -> bool:
        """No pair may span two hosts, two boots or a change to the host."""
        return all(
            (visit.host, visit.boot_id, visit.host_state) == (self.host, self.boot_id, self.state)
            for visit in earlier
        )


def settled(visits: Iterable[Visit]) -> set[tuple[str, str]]:
    return {
        (visit.platform, attempt.key)
        for visit in visits
        for attempt in visit.attempts
        if attempt.status != "failed"
    }


def _remaining(experiment: Experiment, number: int, attempt: int, wanted: Trials) -> list[OwedVisit]:
    owed = []
    for platform in visit_order(experiment, number):
        ordered = case_order(experiment, number, platform.name)
        if cases := [case for case in ordered if (platform.name, case.key) in wanted]:
            owed.append(OwedVisit(number, attempt, platform, cases))
    return owed


def _owed_in_round(
    experiment: Experiment, number: int, planned: Trials, by_host: Mapping[str, list[Visit]], now: Standing
) -> list[OwedVisit]:
    done = {host: settled(visits) for host, visits in by_host.items()}
    if not planned or any(planned <= trials for trials in done.values()):
        return []
    own = by_host.get(now.host)
    if own and now.can_continue(own):
        return _remaining(experiment, number, own[0].round_attempt, planned - done[now.host])
    attempts = [now.out_elsewhere.get(number, 0), *(visits[0].round_attempt for visits in by_host.values())]
    # What is superseded is measured again, even if it was not asked for this time.
    return _remaining(experiment, number, max(attempts) + 1, set(planned).union(*done.values()))


def owed_visits(
    experiment: Experiment,
    counted: list[Visit],
    now: Standing,
    added: AddedRounds | None = None,
    only: Trials | None = None,
) -> list[OwedVisit]:
    """`counted` and `added` are those of the hosts that this one shares rounds with, and its own."""
    by_round: dict[int, dict[str, list[Visit]]] = defaultdict(lambda: defaultdict(list))
    for visit in counted:
        by_round[visit.round][visit.host].append(visit)
    whole = frozenset((p.name, case.key) for p in experiment.platforms for case in experiment.cases)
    owed = []
    for number, trials in {**dict.fromkeys(range(1, experiment.rounds + 1), whole), **(added or {})}.items():
        planned = trials if only is None else trials & only
        owed += _owed_in_round(experiment, number, planned, by_round[number], now)
    return owed
