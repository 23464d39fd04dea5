"""From raw samples to the rows of a summary."""

import math
import statistics
from collections import defaultdict
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

from sgxlab.analysis import caveats, doubts, observations, shapes
from sgxlab.analysis.baselines import with_ratios
from sgxlab.analysis.caveats import Caveat
from sgxlab.analysis.consistency import inconsistencies
from sgxlab.analysis.quantiles import Values, pooled_tail, quantile, sketch
from sgxlab.analysis.rows import Row
from sgxlab.spec.experiment import Case
from sgxlab.store.counting import Trial
from sgxlab.store.records import Attempt, Manifest, Series, Visit

ReadSamples = Callable[[Visit, Series], Values]
"""Returns an array of the caller's own, which it may sort."""

_DECISIVE_FACTS = ("cpu", "microcode", "kernel", "epc")
# Each holds one row's samples. Reading often waits, so three pay off even on two CPUs.
_THREADS = 3
_SAMPLES_WORTH_THREADS = 1_000_000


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
    return with_ratios(pooled_rows(manifest, trials, read), manifest.experiment)


def pooled_rows(manifest: Manifest, trials: Iterable[Trial], read: ReadSamples) -> list[Row]:
    """The same rows, not yet compared with any baseline."""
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
    samples = sum(series.count for own in parts.values() for _, series in own)
    with ThreadPoolExecutor(_THREADS) as pool:
        each = pool.map if samples > _SAMPLES_WORTH_THREADS else map
        return list(each(lambda key: _row(manifest, key, parts[key], read, by_host), sorted(parts)))


def _hosts_to_keep_apart(visits: Iterable[Visit]) -> dict[str, str]:
    """Where hosts differ in what decides a timing, names each host's kind by its members."""
    kinds = {
        visit.host: (visit.pool, *(visit.provenance.get("host", {}).get(fact) for fact in _DECISIVE_FACTS))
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
    medians, drifts, modes = {}, {}, {}
    found = {caveats.QUICK} if manifest.quick else set()
    for trial, series in parts:
        values = read(trial.visit, series)
        round, resolution = (trial.visit.host, trial.visit.round), _resolution(trial.attempt, series)
        drifts[round] = _largest_drift(values, _threads(case, series), resolution)
        values.sort()
        ordered.append(values)
        medians[round], modes[round] = quantile(values, 0.5), shapes.two_modes(values, resolution)
        found |= caveats.of_visit(trial.visit) | caveats.of_attempt(trial.attempt)
        found |= caveats.of_case(case, trial.visit) | by_host[trial.visit.host]
    _, series = parts[0]
    attempts = [trial.attempt for trial, _ in parts]
    count = sum(map(len, ordered))
    p90, p99, p99_9 = pooled_tail(ordered, [0.9, 0.99, 0.999])
    return Row(
        case=case,
        platform=manifest.experiment.platforms[identity.platform],
        metric=series.metric,
        unit=series.unit,
        better=series.better,
        runtime=identity.runtime,
        machine=identity.machine,
        medians=medians,
        samples=count,
        median=statistics.median(medians.values()),
        p90=p90,
        p99=p99,
        p99_9=p99_9 if count >= 1000 else None,
        sketch=sketch(ordered),
        doubts=(*doubts.of_drift(drifts), *doubts.of_modes(modes, series.unit), *doubts.of_rounds(medians)),
        caveats=frozenset(found),
        observed=observations.typical(attempts),
        packages=observations.package_versions(attempts),
        load=observations.load_origin(attempts),
        unlike_host=identity.unlike_host,
    )


def _resolution(attempt: Attempt, series: Series) -> float:
    """The time-stamp counter may advance in steps, though in none larger than the cost of reading it."""
    observed = attempt.observed if series.unit == "cycles" else {}
    return float(observed.get("timer_cost", 0) / observed.get("batch", 1))


def _threads(case: Case, series: Series) -> int:
    """A built-in's latencies hold one thread's samples after another's."""
    threads, rest = divmod(series.count, case.samples)
    return threads if case.use and series.metric == "latency" and "threads" in case.params and not rest else 1


def _largest_drift(values: Values, threads: int, resolution: float) -> float | None:
    drifts = filter(None, (shapes.drift(own, resolution) for own in values.reshape(threads, -1)))
    return max(drifts, key=lambda drift: abs(math.log(drift)), default=None)
