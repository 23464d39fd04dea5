"""From an experiment file to the resolved experiment."""

import secrets
from collections.abc import Sequence
from dataclasses import dataclass
from decimal import Decimal
from pathlib import Path

from sgxlab.errors import shown
from sgxlab.runtimes.table import runtime_asked_in, store_bypass_arm
from sgxlab.spec import factors
from sgxlab.spec.baseline import resolve_baseline
from sgxlab.spec.cases import WorkloadEntry
from sgxlab.spec.catalog import Catalog
from sgxlab.spec.experiment import PRECISE_ROUNDS, Case, Experiment
from sgxlab.spec.limits import MAX_TRIALS
from sgxlab.spec.lint import refuse_likely_mistakes
from sgxlab.spec.own.runtimes import OwnRuntimes
from sgxlab.spec.pairing import baseline_host, check_workload_pairs
from sgxlab.spec.pivots import with_listed
from sgxlab.spec.platforms import resolve_platforms
from sgxlab.spec.sections import ExperimentFile
from sgxlab.spec.validation import validate
from sgxlab.spec.yaml import document
from sgxlab.spec.yaml.place import Place


@dataclass(frozen=True)
class LoadedExperiment:
    experiment: Experiment
    sources: dict[str, Path]
    """Content hash -> the file or folder on disk, for `Case.files`."""


def read(path: Path) -> tuple[ExperimentFile, Place]:
    tree, root = document.read(path, "`workloads: [{use: random-access}]`")
    return validate(tree, root), root


def load(path: Path, catalog: Catalog, *, seed: int | None = None) -> LoadedExperiment:
    """`seed` applies if the file names none. Raises BadInput for anything wrong with the file."""
    file, root = read(path)
    refuse_likely_mistakes(file, root)
    platforms = resolve_platforms(file, root)
    runtimes = OwnRuntimes(file.runtimes, root / "runtimes")
    workloads = [
        WorkloadEntry(entry, root / "workloads" / i, catalog, runtimes)
        for i, entry in enumerate(file.workloads)
    ]
    _check_names(workloads)
    rounds, max_rounds = _rounds(file, root)
    _check_size(max_rounds or rounds, len(platforms), workloads)
    baseline = file.baseline if "baseline" in file.model_fields_set else platforms[0].name
    if seed is None:
        seed = secrets.randbits(32)
    sources: dict[str, Path] = {}
    experiment = Experiment(
        title=(file.title or path.stem.encode(errors="replace").decode()).strip(),
        rounds=rounds,
        precision=file.precision,
        max_rounds=max_rounds,
        seed=seed if file.seed is None else file.seed,
        baseline=resolve_baseline(baseline, platforms, workloads, root / "baseline"),
        platforms=platforms,
        cases=_with_both_arms(_distinct_cases(workloads, sources)),
    )
    with (root / "baseline").blamed():
        check_workload_pairs(experiment)
    if experiment.precision and baseline_host(experiment):
        cause = "`precision` adds rounds to pairs, and two hosts are never measured side by side"
        raise (root / "precision").error(cause, "remove it, and choose `rounds`")
    return LoadedExperiment(with_listed(experiment, file, root), sources)


def _rounds(file: ExperimentFile, root: Place) -> tuple[int, int | None]:
    if file.precision is None:
        if file.max_rounds is not None:
            fix = "add `precision: 1%`, or use `rounds` for a fixed count"
            raise (root / "max_rounds").error("`max_rounds` has no effect without `precision`", fix)
        return file.rounds, None
    rounds = max(file.rounds, PRECISE_ROUNDS)
    if file.max_rounds is not None and file.max_rounds < rounds:
        raise (root / "max_rounds").error(f"`max_rounds` is below the {rounds} `rounds`", "raise it")
    return rounds, file.max_rounds or 5 * rounds


def _check_names(workloads: Sequence[WorkloadEntry]) -> None:
    """Only a built-in under its own name may come twice, to sweep other parameters."""
    first_named: dict[str, WorkloadEntry] = {}
    for workload in workloads:
        first = first_named.setdefault(workload.name, workload)
        if first is not workload and (first.section.name or workload.section.name):
            cause = f"duplicate workload name {shown(workload.name)}, first on line {first.place.line}"
            raise (workload.place / "name").error(cause, "rename one of them")


def _check_size(rounds: int, platforms: int, workloads: Sequence[WorkloadEntry]) -> None:
    cases = 0
    for workload in workloads:
        cases += factors.count(workload.sweep)
        if rounds * platforms * cases > MAX_TRIALS:
            cause = (
                f"with this workload the experiment has more than {MAX_TRIALS:,} trials: "
                f"{rounds:,} x {platforms:,} x {Decimal(cases):,.9g} (rounds x platforms x cases)"
            )
            raise workload.place.error(cause, "use fewer rounds, platforms or values")


def _distinct_cases(workloads: Sequence[WorkloadEntry], sources: dict[str, Path]) -> list[Case]:
    cases = []
    first_places: dict[str, Place] = {}
    for workload in workloads:
        for case in workload.cases(sources):
            first = first_places.setdefault(case.key, workload.place)
            if first is not workload.place:
                cause = f"duplicate case: line {first.line} already has {describe_case(case)}"
                raise workload.place.error(cause, "remove the overlap, or give one of them a `name`")
            cases.append(case)
    return cases


def _with_both_arms(cases: list[Case]) -> list[Case]:
    """A sandbox may have disabled store bypass already, so the plain side needs its proof too."""
    compared = {case.workload for case in cases if runtime_asked_in(case.params).disables_store_bypass}
    return [
        case.model_copy(update={"store_bypass": store_bypass_arm(runtime_asked_in(case.params))})
        if case.workload in compared
        else case
        for case in cases
    ]


def describe_case(case: Case) -> str:
    levels = factors.levels_of(case.params, case.labels)
    return " ".join([case.workload, *(f"{name}={level.label}" for name, level in levels.items())])
