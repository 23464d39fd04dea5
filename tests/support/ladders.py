"""Ladders for made-up hosts, and runs of them with planted costs."""

import numpy as np
from support.cli import write
from support.machines import sgx_host
from support.runs import add_visit, new_run, trial

from sgxlab.features.explain.abilities import Abilities
from sgxlab.features.explain.cases import cases_under_every_runtime
from sgxlab.features.explain.ladders import LadderBuilder
from sgxlab.features.explain.platforms import PlatformSteps
from sgxlab.report.explaining.account import accounts
from sgxlab.report.model.results import Results
from sgxlab.workloads import load_experiment

WITH_GRAMINE = {
    "programs": ["gramine-direct", "gramine-sgx"],
    "provisioned": {"user": "sgxlab", "image": "/one", "image_sha256": "1" * 64, "gramine": "1.9"},
}


def laddered(folder, text, survey=None, allow_fallback=False, **lacks):
    file = write(folder / "e.yml", text)
    asked = load_experiment(file, seed=1).experiment
    hosts = Abilities(asked, [survey or sgx_host(**WITH_GRAMINE)], allow_fallback, **lacks)
    variants = {case.key: case for case in cases_under_every_runtime(file, {})}
    return LadderBuilder(asked, variants, PlatformSteps(asked), hosts).experiment()


def measured(folder, experiment, value, seed=1, noise=0.01, observed=lambda case, platform: {}, **of_visit):
    """`value` gives a trial's true median, also by metric, or None if it fails. Each round has its own level."""

    def samples(true, level):
        factor = level * random.lognormal(0, noise)
        return (
            {name: [one * factor] for name, one in true.items()}
            if isinstance(true, dict)
            else [true * factor]
        )

    fields = experiment.model_dump(include={"rounds", "baseline", "ladders", "precision", "max_rounds"})
    run, random = (
        new_run(folder, experiment.platforms, experiment.cases, **fields),
        np.random.default_rng(seed),
    )
    for round in range(1, experiment.rounds + 1):
        level = random.lognormal(0, 5 * noise)
        for platform in experiment.platforms:
            trials = [
                trial(samples(true, level), case, observed=observed(case, platform))
                if (true := value(case, platform))
                else trial({}, case, status="failed", reason="it crashed")
                for own, case in experiment.trials()
                if own == platform
            ]
            add_visit(
                run,
                platform.name,
                round,
                *trials,
                id=f"{round}-{experiment.platforms.index(platform)}",
                **of_visit,
            )
    return run


def records(run):
    return [one.as_record() for one in accounts(Results.of(run))]
