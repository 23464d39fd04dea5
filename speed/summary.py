"""`sgxlab summary` against the least that any tool must do: each file's median."""

import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from statistics import median

import numpy as np

from sgxlab.runner.manifest import new_manifest
from sgxlab.store import RunDirectory
from sgxlab.store.records import Attempt, Visit
from sgxlab.workloads import load_experiment
from speed.command import timed_command
from speed.target import Target

_SAMPLES = 100_000_000
_PAIRS = 7
_MOST_BYTES = 512 << 20
_EXPERIMENT = """
rounds: 10
platforms: {a: {}, b: {}, c: {}, d: {}}
workloads: [{use: ecall, with: {size: [1, 2, 3, 4, 5, 6, 7, 8, 9, 10], buffer: in}}]
"""
_PEER = """
import sys, time, pathlib, polars
started = time.perf_counter()
for file in pathlib.Path(sys.argv[1]).glob("samples/*.parquet"):
    polars.scan_parquet(file).select(polars.col("value").median()).collect()
print(time.perf_counter() - started)
"""


def _synthetic_run(folder: Path, samples: int) -> Path:
    """Whole cycles with a long tail, like a call's."""
    file = folder / "summary.yml"
    file.write_text(_EXPERIMENT)
    experiment = load_experiment(file).experiment
    run = RunDirectory.create(folder / f"summary-{samples}", new_manifest(experiment, False, False))
    each = samples // (experiment.rounds * len(experiment.platforms) * len(experiment.cases))
    random = np.random.default_rng(1)
    for round in range(1, experiment.rounds + 1):
        for platform in experiment.platforms:
            place = {"host": "bench", "round": round, "platform": platform.name, "status": "ok"}
            attempts = [
                Attempt.model_validate(
                    place | {"workload": "ecall", "params": case.params, "runtime": "native"}
                )
                for case in experiment.cases
            ]
            facts = {"id": f"{round}-{platform.name}", "machine": "unknown", "started": "", "seconds": 0}
            values = [{"latency": (12_000 + random.lognormal(5, 1, each)).round()} for _ in attempts]
            run.add_visit(Visit.model_validate(place | facts | {"attempts": attempts}), values, {})
    return run.path


def _polars_seconds(run: Path) -> float:
    return float(subprocess.check_output([sys.executable, "-c", _PEER, run]))


def targets(folder: Path) -> Iterator[Target]:
    whole, tenth = _synthetic_run(folder, _SAMPLES), _synthetic_run(folder, _SAMPLES // 10)
    ours, peer, smaller = zip(
        *(
            (timed_command("summary", whole), _polars_seconds(whole), timed_command("summary", tenth).seconds)
            for _ in range(_PAIRS)
        ),
        strict=True,
    )
    seconds = [cost.seconds for cost in ours]
    for name, others, limit in (("Polars' medians", peer, 2), ("summary of a tenth", smaller, 10)):
        ratio = median(a / b for a, b in zip(seconds, others, strict=True))
        detail = f"{median(seconds):.2f} s against {median(others):.2f}, median of {_PAIRS} pairs"
        yield Target(f"summary of 100 million samples / {name}", ratio, limit, detail)
    peak = max(cost.peak_bytes for cost in ours)
    yield Target("its memory / 512 MiB", peak / _MOST_BYTES, 1, f"at most {peak >> 20} MiB resident")
