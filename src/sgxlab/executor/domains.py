"""Questions and orders to libvirt about one guest."""

from __future__ import annotations

import re
from pathlib import Path

from .tools import virsh

METADATA_NAMESPACE = "urn:sgxlab:guest"


def destroy_if_ours(name: str, run_id: str) -> None:
    """A name proves nothing: a guest is ours only if its metadata carries the run's id."""
    if name not in virsh("list", "--name").splitlines():
        return
    if re.search(rf"<sgxlab:run [^>]*id=.{re.escape(run_id)}['\"]", virsh("dumpxml", name)):
        virsh("destroy", name)


def qemu_pid(name: str) -> int:
    return int(Path(f"/run/libvirt/qemu/{name}.pid").read_text())


def parse_counters(domstats: str) -> dict[str, int]:
    """KVM's counters from `virsh domstats --vm --vcpu`, added up over the vCPUs."""
    counters: dict[str, int] = {}
    for name, value in re.findall(r"^\s*(?:vm|vcpu\.\d+)\.(\w+)\.(?:sum|cur)=(\d+)$", domstats, re.MULTILINE):
        counters[name] = counters.get(name, 0) + int(value)
    return counters


def kvm_counters(name: str) -> dict[str, int]:
    # Not debugfs, which a kernel in lockdown refuses.
    return parse_counters(virsh("domstats", "--vm", "--vcpu", name))
