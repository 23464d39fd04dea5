"""Which host CPUs a guest's vCPUs are pinned to."""

from sgxlab.errors import SgxlabError
from sgxlab.planning.survey import Survey
from sgxlab.spec.experiment import Guest


def guest_cpus(guest: Guest, settings: dict[str, str], survey: Survey) -> list[int]:
    """Whole cores first, taken from the end: CPU 0 serves most interrupts, and bare-metal benchmarks use the last."""
    first_threads = [core[0] for core in survey.cores]
    # Turning SMT off leaves each core's first thread online.
    siblings = [] if settings.get("smt") == "off" else [cpu for core in survey.cores for cpu in core[1:]]
    usable = siblings + first_threads
    if guest.vcpus > len(usable):
        raise SgxlabError(
            f"a guest with {guest.vcpus} pinned vCPUs does not fit the host's {len(usable)} usable CPUs",
            f"ask for `vcpus: {len(usable)}` or fewer",
        )
    return usable[-guest.vcpus :]


def check_memory(guest: Guest, survey: Survey) -> None:
    available = survey.description["memory"]
    if guest.memory >= available:
        raise SgxlabError(
            f"a guest with {guest.memory >> 20} MiB of memory does not fit the host's {available >> 20} MiB",
            "ask for less `memory`",
        )
