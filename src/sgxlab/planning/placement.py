"""Which host CPUs run what."""

import itertools
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from sgxlab.errors import SgxlabError
from sgxlab.executor.tree import parse_cpu_list
from sgxlab.planning.survey import Survey
from sgxlab.spec.experiment import Guest

# Linux keeps a 32-byte record of each 4 KiB page.
_EPC_PER_BYTE_OF_BOOKKEEPING = 128


@dataclass(frozen=True)
class Seat:
    """One guest's place on the host."""

    vcpus: list[int]
    emulator: list[int]
    """For QEMU's own threads. The kernel takes a guest's EPC from the node on which they run."""
    roaming: list[int] | None = None
    """Where every vCPU may run, if they are not pinned."""


def usable_cpus(survey: Survey, smt: str | None, node: str | int | None = None) -> list[int]:
    """The most wanted last: whole cores, from the end, because CPU 0 serves most interrupts."""
    # Turning SMT off leaves each core's first thread online.
    siblings = [] if smt == "off" else [cpu for core in survey.cores for cpu in core[1:]]
    cpus = siblings + [core[0] for core in survey.cores]
    return cpus if node is None else [cpu for cpu in cpus if cpu in survey.nodes[int(node)]]


def named_cpus(host: Mapping[str, str], survey: Survey) -> list[int] | None:
    """What `cpus` and `numa_node` confine a platform to, if either is named."""
    if "cpus" not in host and "numa_node" not in host:
        return None
    usable = usable_cpus(survey, host.get("smt"), host.get("numa_node"))
    return [cpu for cpu in usable if cpu in parse_cpu_list(host["cpus"])] if "cpus" in host else usable


def home_node(host: Mapping[str, str], survey: Survey) -> int:
    """Where the last CPU lies, to which benchmarks pin themselves on host and guest."""
    last = (named_cpus(host, survey) or usable_cpus(survey, host.get("smt")))[-1]
    return next((node for node, cpus in survey.nodes.items() if last in cpus), 0)


def _pool(guest: Guest, host: Mapping[str, str], survey: Survey) -> list[int]:
    if named := named_cpus(host, survey):
        return named
    everywhere = usable_cpus(survey, host.get("smt"))
    at_home = [cpu for cpu in everywhere if cpu in survey.nodes.get(home_node(host, survey), [])]
    return at_home if len(at_home) >= guest.vcpus else everywhere


class Sides(NamedTuple):
    server: list[int]
    """On bare metal."""
    load: list[int]

    @property
    def overlap(self) -> bool:
        return bool(set(self.server) & set(self.load))


def sides(largest_guest: Guest | None, host: Mapping[str, str], survey: Survey) -> Sides:
    """Whole cores for a client, apart from those of a server on any platform, where the host has enough."""
    usable = usable_cpus(survey, host.get("smt"))
    if named := named_cpus(host, survey):
        server = named
    elif largest_guest:
        server = _pool(largest_guest, host, survey)[-largest_guest.vcpus :]
    else:
        server = [cpu for core in survey.cores[len(survey.cores) // 2 :] for cpu in core if cpu in usable]
    spare = [core for core in survey.cores if not set(core) & set(server)]
    if largest_guest and not named and len(spare) > 2:
        spare.pop()  # For QEMU's own threads.
    return Sides(server, [cpu for core in spare for cpu in core if cpu in usable] or usable)


def seats(guest: Guest, host: Mapping[str, str], survey: Survey, load: Sequence[int] = ()) -> list[Seat]:
    """The measured guest's, then its neighbours'. They share its cores only where there are no others."""
    pool = _pool(guest, host, survey)
    if guest.vcpus > len(pool):
        raise SgxlabError(
            f"a guest with {guest.vcpus} pinned vCPUs does not fit the {len(pool)} CPUs that it may use",
            f"ask for `vcpus: {len(pool)}` or fewer",
        )
    vcpus = pool[-guest.vcpus :]
    its_cores = {cpu for core in survey.cores if set(core) & set(vcpus) for cpu in core}
    emulator = [cpu for cpu in pool if cpu not in its_cores] or pool
    emulator = [cpu for cpu in emulator if cpu not in load] or vcpus
    usable = usable_cpus(survey, host.get("smt"), host.get("numa_node"))
    usable = [cpu for cpu in usable if cpu not in load] or usable
    spare = itertools.cycle(reversed([cpu for cpu in usable if cpu not in its_cores] or usable))
    neighbours = (list(itertools.islice(spare, guest.vcpus)) for _ in range(guest.neighbours))
    roaming = sorted(named_cpus(host, survey) or usable) if guest.pinning == "off" else None
    return [Seat(vcpus, emulator, roaming), *(Seat(cpus, cpus) for cpus in neighbours)]


def check_memory(guest: Guest, epc: int, survey: Survey) -> None:
    bookkeeping = epc // _EPC_PER_BYTE_OF_BOOKKEEPING
    if bookkeeping > guest.memory // 2:
        raise SgxlabError(
            f"a guest's kernel needs {bookkeeping >> 20} MiB to keep track of {epc >> 20} MiB of EPC",
            f"give the guest at least {2 * (bookkeeping >> 20) + 2} MiB of `memory`, or less EPC",
        )
    needed, available = guest.memory * (1 + guest.neighbours), survey.description["memory"]
    if needed >= available:
        raise SgxlabError(
            f"guests with {needed >> 20} MiB of memory do not fit the host's {available >> 20} MiB",
            "ask for less `memory`",
        )
