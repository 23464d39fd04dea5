"""Which hosts are so alike that they may share rounds, and whether a host is still as it was."""

import hashlib
import json

from sgxlab import __version__
from sgxlab.executor.settings import DEFAULTS, DRIFTING
from sgxlab.planning.survey import Survey
from sgxlab.spec.experiment import Experiment

_DESCRIBED = ("cpu", "microcode", "cpus", "epc", "flags", "system", "kernel", "clock_source")
# These name a machine's own disks and addresses.
_OWN_ARGUMENTS = ("BOOT_IMAGE=", "root=", "resume", "initrd=", "rd.", "ip=", "BOOTIF=", "console=")


def facts_of_kind(survey: Survey, experiment: Experiment, privileged: bool) -> dict[str, object]:
    described, record = survey.description, survey.provisioned or {}
    arguments = (described.get("kernel_args") or "").split()
    always_set = set.intersection(*(set(platform.host) for platform in experiment.platforms))
    always_set |= DEFAULTS.keys() if privileged else set()
    facts: dict[str, object] = {name: described.get(name) for name in _DESCRIBED}
    facts |= {name: value for name, value in survey.settings.items() if name not in always_set | DRIFTING}
    facts |= {
        "machine": survey.machine,
        "GiB of memory": round(described.get("memory", 0) / 2**30),
        "usable CPUs": survey.allowed_cpus,
        "kernel arguments": [word for word in arguments if not word.startswith(_OWN_ARGUMENTS)],
        "provisioned": privileged,
    }
    if survey.bundle and any(case.use for case in experiment.cases):
        facts |= survey.bundle.model_dump(include={"runtimes", "sdk_version", "compiler"})
    if any(platform.guest for platform in experiment.platforms):
        facts |= survey.versions | {"guest image": record.get("image_version")}
    return facts


def _digest(facts: object) -> str:
    return hashlib.sha256(json.dumps(facts, sort_keys=True).encode()).hexdigest()[:12]


def kind_of(survey: Survey, experiment: Experiment, privileged: bool) -> str:
    return _digest(facts_of_kind(survey, experiment, privileged))


def state_of(survey: Survey, experiment: Experiment, privileged: bool) -> str:
    """The kind, what each host builds for itself, and who measures."""
    built = survey.bundle.files if survey.bundle and any(case.use for case in experiment.cases) else None
    return _digest([kind_of(survey, experiment, privileged), built, __version__])
