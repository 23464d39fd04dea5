"""Which trials a host still owes a run."""

from collections import defaultdict
from collections.abc import Iterable, Set
from dataclasses import dataclass

from sgxlab.planning.order import case_order, visit_order
from sgxlab.spec.experiment import AddedRounds, Case, Experiment, Platform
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
    experiment: Experiment, number: int, attempt: int, wanted: Set[tuple[str, str]]
) -> list[OwedVisit]:
    owed = []
    for platform in visit_order(experiment, number):
        ordered = case_order(experiment, number, platform.name)
        if cases := [case for case in ordered if (platform.name, case.key) in wanted]:
            owed.append(OwedVisit(number, attempt, platform, cases))
    return owed


def _owed_in_round(
    experiment: Experiment, number: int, planned: Set[tuple[str, str]], earlier: list[Visit], boot_id: str
) -> list[OwedVisit]:
    attempt, settled = earlier[0].round_attempt if earlier else 1, _settled(earlier)
    if planned <= settled:
        return []
    if any(visit.boot_id != boot_id for visit in earlier):
        # What is superseded is measured again, even if it was not asked for this time.
        return _remaining(experiment, number, attempt + 1, planned | settled)
    return _remaining(experiment, number, attempt, planned - settled)


def owed_visits(
    experiment: Experiment,
    counted: list[Visit],
    boot_id: str,
    added: AddedRounds | None = None,
    only: Set[str] | None = None,
) -> list[OwedVisit]:
    """`counted` and `added` are one host's, and `only` holds keys of cases.

    An unfinished round starts over after a reboot, so no pair spans two boots.
    """
    by_round = defaultdict(list)
    for visit in counted:
        by_round[visit.round].append(visit)
    whole = frozenset((p.name, case.key) for p in experiment.platforms for case in experiment.cases)
    owed = []
    for number, trials in {**dict.fromkeys(range(1, experiment.rounds + 1), whole), **(added or {})}.items():
        planned = trials if only is None else {trial for trial in trials if trial[1] in only}
        owed += _owed_in_round(experiment, number, planned, by_round[number], boot_id)
    return owed
