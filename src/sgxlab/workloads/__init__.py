"""Workloads: their parameters, the trial that runs each, and the parser of its output."""

from pathlib import Path

from sgxlab.executor.model import Trial
from sgxlab.spec.experiment import Case
from sgxlab.spec.load import LoadedExperiment, load
from sgxlab.workloads.application import Application
from sgxlab.workloads.enclaves import Enclaves
from sgxlab.workloads.family import Needs
from sgxlab.workloads.quick import quicken
from sgxlab.workloads.result import Execution, Measurement, UnusableOutput
from sgxlab.workloads.table import BUILT_IN, family_of

__all__ = [
    "Enclaves",
    "Execution",
    "LoadedExperiment",
    "Measurement",
    "UnusableOutput",
    "build_trial",
    "enclaves_of",
    "is_in_bundle",
    "load_experiment",
    "needs_of",
    "parse",
    "quicken",
    "skip_reason",
]


def load_experiment(path: Path, *, seed: int | None = None) -> LoadedExperiment:
    """`seed` applies if the file names none; with neither, a random one is drawn."""
    return load(path, BUILT_IN, seed=seed)


def build_trial(case: Case, runtime: str, *, quick: bool, seed: int) -> Trial:
    """`runtime` is what will really run, after any fallback."""
    trial, packages = family_of(case).trial(case, runtime, quick=quick, seed=seed), needs_of(case).packages
    if runtime.startswith("gramine"):
        packages |= {"gramine"}
    # A program from a package uses its own machine's C library, unlike those of the bundle.
    return {**trial, "packages": sorted(packages | {"libc6"}) if packages else []}


def is_in_bundle(case: Case) -> bool:
    return bool(case.use) and not isinstance(family_of(case), Application)


def needs_of(case: Case) -> Needs:
    return family_of(case).needs_of(case)


def parse(case: Case, runtime: str, executions: list[Execution]) -> Measurement:
    """Takes the timed runs, without warm-up. Raises UnusableOutput unless they fit the case."""
    return family_of(case).parse(case, runtime, executions)


def skip_reason(case: Case, runtime: str) -> str | None:
    """Why the case has no meaning under this runtime, if so."""
    return family_of(case).skip_reason(case, runtime)


def enclaves_of(case: Case, epc: int) -> Enclaves | None:
    """Those that it holds at once on SGX hardware with this much EPC, where that is known."""
    return family_of(case).enclaves(case, epc)
