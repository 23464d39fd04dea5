"""Doctor's verdicts, and other facts, as pure functions of the evidence that the executor collects."""

from sgxlab.executor.model import Json
from sgxlab.lab.doctor import epc
from sgxlab.lab.doctor.containers import addressed_to_host, container_of
from sgxlab.lab.doctor.enclaves import host_enclaves
from sgxlab.lab.doctor.kvm import kvm
from sgxlab.lab.doctor.machine import Machine, Stack
from sgxlab.lab.doctor.noise import noise
from sgxlab.lab.doctor.observers import observers
from sgxlab.lab.doctor.sgx import foundations
from sgxlab.lab.doctor.software import software
from sgxlab.lab.doctor.verdict import Verdict
from sgxlab.lab.doctor.virtual_epc import virtual_epc

__all__ = ["Verdict", "epc_by_node", "examine", "first_epc_section", "hosts_guests", "sgx_stack", "versions"]


def examine(evidence: Json) -> list[Verdict]:
    """Root causes come first, and a check that could only repeat one is left out."""
    machine = Machine(evidence)
    verdicts = list(foundations(machine))
    has_sgx = not any(verdict.status == "fail" for verdict in verdicts)
    if has_sgx:
        verdicts += host_enclaves(machine)
    of_kvm = list(kvm(machine))
    verdicts += of_kvm
    if hosts_guests(evidence):
        verdicts += software(machine)
        if has_sgx and not any(verdict.stops_provisioning for verdict in of_kvm):
            verdicts += virtual_epc(machine)
    verdicts += [*observers(machine, has_sgx), *noise(machine)]
    return list(map(addressed_to_host, verdicts)) if container_of(machine) else verdicts


def hosts_guests(evidence: Json) -> bool:
    """False where KVM is not on offer, as in most clouds. A KVM that is off or broken is a fault instead."""
    return not any(verdict.is_limit for verdict in kvm(Machine(evidence)))


def sgx_stack(evidence: Json) -> Stack:
    """`fork-machine` takes `-machine epc=`, and `fork-device` takes `-sgx-epc`."""
    return Machine(evidence).stack


def epc_by_node(evidence: Json) -> dict[int, int]:
    """Bytes on each NUMA node that has any."""
    return epc.by_node(Machine(evidence)) or {}


def first_epc_section(evidence: Json) -> int:
    """Bytes in the section that libvirt compares a guest's EPC with."""
    sections = epc.sections(Machine(evidence))
    return sections[0].size if sections else next(iter(epc_by_node(evidence).values()), 0)


def versions(evidence: Json) -> dict[str, str]:
    machine = Machine(evidence)
    return {name: machine.probe(name) for name in ("qemu", "libvirt") if machine.probe(name)}
