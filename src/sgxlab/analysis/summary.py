"""From raw samples to the rows of a summary."""

import statistics
from collections import defaultdict
from collections.abc import Callable, Iterable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from sgxlab.analysis import caveats
from sgxlab.analysis.baselines import with_ratios
from sgxlab.analysis.caveats import Caveat
from sgxlab.analysis.consistency import inconsistencies
from sgxlab.analysis.rows import Row
from sgxlab.store.counting import Trial
from sgxlab.store.records import Manifest, Series, Visit

ReadSamples = Callable[[Visit, Series], NDArray[np.float64]]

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
    pooled = np.empty(sum(series.count for _, series in parts))
    medians = {}
    found = {caveats.QUICK} if manifest.quick else set()
    start = 0
    for trial, series in parts:
        values = pooled[start : start + series.count]
        values[:] = read(trial.visit, series)
        start += series.count
        medians[trial.visit.host, trial.visit.round] = _median(values)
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
        samples=len(pooled),
        median=statistics.median(medians.values()),
        p99=float(np.percentile(pooled, 99, overwrite_input=True)),
        caveats=frozenset(found),
        unlike_host=identity.unlike_host,
    )


def _median(values: NDArray[np.float64]) -> float:
    # A command yields one sample a trial, where NumPy's set-up would be most of a summary's time.
    return float(values[0] if len(values) == 1 else np.median(values, overwrite_input=True))
