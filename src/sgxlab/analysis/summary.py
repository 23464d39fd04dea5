"""From raw samples to the rows of a summary."""

import statistics
from collections import defaultdict
from collections.abc import Callable, Iterable
from typing import NamedTuple

from sgxlab.analysis import caveats, observations
from sgxlab.analysis.baselines import with_ratios
from sgxlab.analysis.caveats import Caveat
from sgxlab.analysis.consistency import inconsistencies
from sgxlab.analysis.quantiles import Values, pooled_tail, quantile
from sgxlab.analysis.rows import Row
from sgxlab.store.counting import Trial
from sgxlab.store.records import Manifest, Series, Visit

ReadSamples = Callable[[Visit, Series], Values]
"""Returns an array of the caller's own, which it may sort."""

_DECISIVE_FACTS = ("cpu", "microcode", "kernel", "epc")


class _Identity(NamedTuple):
    """What samples must share to be pooled. Cases and platforms go by their place in the experiment."""

    case: int
    metric: int
    platform: int
    runtime: str
    machine: str
    unlike_host: str


def summarize(manifest: Manifest, trials: Iterable[Trial], read: ReadSamples) -> list[Row]:
    """The rows of the trials that count, in the experiment's order."""
    experiment = manifest.experiment
    cases = {case.key: index for index, case in enumerate(experiment.cases)}
    platforms = {platform.name: index for index, platform in enumerate(experiment.platforms)}
    parts: dict[_Identity, list[tuple[Trial, Series]]] = defaultdict(list)
    trials = list(trials)
    unlike = _hosts_to_keep_apart(trial.visit for trial in trials)
    for trial in trials:
        case, platform = cases[trial.attempt.key], platforms[trial.visit.platform]
        for series in trial.attempt.series:
            metric = list(experiment.cases[case].metrics).index(series.metric)
            where = trial.visit.machine, unlike.get(trial.visit.host, "")
            identity = _Identity(case, metric, platform, trial.attempt.runtime, *where)
            parts[identity].append((trial, series))
    by_host = inconsistencies(trial.visit for trial in trials)
    rows = [_row(manifest, identity, parts[identity], read, by_host) for identity in sorted(parts)]
    return with_ratios(rows, experiment)


def _hosts_to_keep_apart(visits: Iterable[Visit]) -> dict[str, str]:
    """Where hosts differ in what decides a timing, names each host's kind by its members."""
    kinds = {
        visit.host: tuple(visit.provenance.get("host", {}).get(fact) for fact in _DECISIVE_FACTS)
        for visit in visits
    }
    if len(set(kinds.values())) < 2:
        return {}
    return {
        host: ", ".join(sorted(other for other in kinds if kinds[other] == kind))
        for host, kind in kinds.items()
    }


def _row(
    manifest: Manifest,
    identity: _Identity,
    parts: list[tuple[Trial, Series]],
    read: ReadSamples,
    by_host: dict[str, set[Caveat]],
) -> Row:
    case = manifest.experiment.cases[identity.case]
    ordered = []
    medians = {}
    found = {caveats.QUICK} if manifest.quick else set()
    for trial, series in parts:
        values = read(trial.visit, series)
        values.sort()
        ordered.append(values)
        medians[trial.visit.host, trial.visit.round] = quantile(values, 0.5)
        found |= caveats.of_visit(trial.visit) | caveats.of_attempt(trial.attempt)
        found |= caveats.of_case(case, trial.visit) | by_host[trial.visit.host]
    _, series = parts[0]
    return Row(
        case=case,
        platform=manifest.experiment.platforms[identity.platform],
        metric=series.metric,
        unit=series.unit,
        better=series.better,
        runtime=identity.runtime,
        machine=identity.machine,
        medians=medians,
        samples=sum(map(len, ordered)),
        median=statistics.median(medians.values()),
        p99=pooled_tail(ordered, [0.99])[0],
        caveats=frozenset(found),
        observed=observations.typical([trial.attempt for trial, _ in parts]),
        unlike_host=identity.unlike_host,
    )
