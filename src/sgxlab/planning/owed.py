"""Which trials a host still owes a run."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

from sgxlab.planning.order import case_order, visit_order
from sgxlab.spec.experiment import Case, Experiment, Platform
from sgxlab.store.records import Visit


@dataclass(frozen=True)
class OwedVisit:
    round: int
    round_attempt: int
    platform: Platform
    cases: list[Case]


def _settled(visits: Iterable[Visit]) -> set[tuple[str, str]]:
    return {
        (visit.platform, attempt.key)
        for visit in visits
        for attempt in visit.attempts
        if attempt.status != "failed"
    }


def _remaining(
    experiment: Experiment, number: int, attempt: int, settled: set[tuple[str, str]]
) -> list[OwedVisit]:
    owed = []
    for platform in visit_order(experiment, number):
        ordered = case_order(experiment, number, platform.name)
        if cases := [case for case in ordered if (platform.name, case.key) not in settled]:
            owed.append(OwedVisit(number, attempt, platform, cases))
    return owed


def owed_visits(experiment: Experiment, counted: list[Visit], boot_id: str) -> list[OwedVisit]:
    """`counted` is one host's. An unfinished round starts over after a reboot, so no pair spans two boots."""
    by_round = defaultdict(list)
    for visit in counted:
        by_round[visit.round].append(visit)
    owed = []
    for number in range(1, experiment.rounds + 1):
        earlier = by_round[number]
        attempt = earlier[0].round_attempt if earlier else 1
        remaining = _remaining(experiment, number, attempt, _settled(earlier))
        if remaining and any(visit.boot_id != boot_id for visit in earlier):
            remaining = _remaining(experiment, number, attempt + 1, set())
        owed += remaining
    return owed
