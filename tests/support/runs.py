"""Builders of synthetic runs."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from sgxlab.spec.experiment import Case, Experiment, Metric, Platform, Scalar
from sgxlab.store import RunDirectory
from sgxlab.store.records import Attempt, Manifest, Visit


def platform(name: str, **factors: Scalar) -> Platform:
    return Platform(name=name, family=name.partition("[")[0], factors=factors)


def case(
    workload: str = "work", use: str | None = None, metrics: dict[str, Metric] | None = None, **params: Scalar
) -> Case:
    metrics = metrics or {"time": Metric(unit="s")}
    return Case(workload=workload, use=use, params=params, metrics=metrics, samples=1, warmup=0, timeout=60)


def new_run(
    path: Path,
    platforms: Sequence[Platform | str] = ("host", "vm"),
    cases: Sequence[Case] = (case(),),
    quick: bool = False,
    **fields: Any,
) -> RunDirectory:
    """An empty run; `fields` are those of the experiment."""
    resolved = [platform(p) if isinstance(p, str) else p for p in platforms]
    defaults = {"title": "A test", "rounds": 3, "seed": 1, "baseline": {"platform": resolved[0].name}}
    experiment = Experiment(platforms=resolved, cases=list(cases), **defaults | fields)
    manifest = Manifest(
        run_id="test",
        created="2025-01-02T03:04:05Z",
        sgxlab_version="0",
        seed=1,
        quick=quick,
        experiment=experiment,
    )
    return RunDirectory.create(path, manifest)


def trial(values: Any = (), of: Case | None = None, **fields: Any) -> dict[str, Any]:
    """For `add_visit`: samples of the case's first metric, or a dict of them by metric."""
    return {"values": values, "of": of, **fields}


def add_visit(
    run: RunDirectory, platform: str, round: int, *trials: dict[str, Any], host: str = "lab1", **fields: Any
) -> Visit:
    """`fields` are those of the visit."""
    attempts, samples = [], []
    for given in map(dict, trials):
        of = given.pop("of") or run.manifest.experiment.cases[0]
        values = given.pop("values")
        by_metric = values if isinstance(values, dict) else {next(iter(of.metrics)): values}
        samples.append({name: np.asarray(v, dtype=np.float64) for name, v in by_metric.items()})
        place = {"host": host, "round": round, "platform": platform, "workload": of.workload}
        outcome = {"status": "ok", "runtime": of.params.get("runtime", "native")} | given
        attempts.append(Attempt(params=of.params, **place, **outcome))
    defaults = {
        "id": f"visit-{len(run.visits()):04}",
        "status": "ok",
        "machine": "physical",
        "started": "2025-01-02T03:04:05Z",
        "seconds": 1.0,
    }
    visit = Visit(host=host, round=round, platform=platform, attempts=attempts, **defaults | fields)
    return run.add_visit(visit, samples, {})


def add_rounds(run: RunDirectory, platform: str, medians: Sequence[float], **fields: Any) -> None:
    """One visit for each value, holding it as the only sample of the first case."""
    for round, median in enumerate(medians, 1):
        add_visit(run, platform, round, trial([median]), **fields)
