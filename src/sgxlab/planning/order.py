"""The seeded order of a round. Sorting by hash, unlike `random.shuffle`, is the same on every Python."""

import hashlib
import json

from sgxlab.spec.experiment import Case, Experiment, Platform


def visit_order(experiment: Experiment, round: int) -> list[Platform]:
    """Rounds are counted from 1."""
    salt = json.dumps(["visits", experiment.seed, round])
    return sorted(experiment.platforms, key=lambda platform: _rank(salt, platform.name))


def case_order(experiment: Experiment, round: int, platform_name: str) -> list[Case]:
    salt = json.dumps(["cases", experiment.seed, round, platform_name])
    return sorted(experiment.cases, key=lambda case: _rank(salt, case.key))


def _rank(salt: str, name: str) -> bytes:
    return hashlib.sha256((salt + name).encode()).digest()
