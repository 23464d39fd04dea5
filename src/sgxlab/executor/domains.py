"""Questions and orders to libvirt about one guest."""

from __future__ import annotations

import re
from contextlib import suppress
from pathlib import Path

from .epc_turnover import await_ending_guests
from .failures import Failure
from .tools import virsh
from .tree import Tree

METADATA_NAMESPACE = "urn:sgxlab:guest"
_PROVING_COUNTERS = (
    "exits",
    "pf_guest",
    "pf_fixed",
    "invlpg",
    "pages_4k",
    "pages_2m",
    "pages_1g",
    "nx_lpage_splits",
)


def _destroy(name: str, run_id: str) -> None:
    """A name proves nothing: a guest is ours only if its metadata carries the run's id."""
    try:
        if re.search(rf"<sgxlab:run [^>]*id=.{re.escape(run_id)}['\"]", virsh("dumpxml", name)):
            virsh("destroy", name)
    except Failure:
        # It may never have started. It also ends by itself once its trial runner has.
        if name in virsh("list", "--name").splitlines():
            raise


def destroy_if_ours(tree: Tree, name: str, run_id: str, epc: int) -> None:
    """Returns once its EPC is free. libvirt gives QEMU 40 s to end, and freeing a large EPC takes longer."""
    try:
        _destroy(name, run_id)
    except Failure:
        await_ending_guests(tree, epc)
        _destroy(name, run_id)
    await_ending_guests(tree, epc)


def qemu_pid(name: str) -> int:
    try:
        return int(Path(f"/run/libvirt/qemu/{name}.pid").read_text())
    except FileNotFoundError:
        raise Failure(f"the guest {name} stopped unexpectedly") from None


def parse_counters(domstats: str) -> dict[str, int]:
    """KVM's counters from `virsh domstats --vm --vcpu`, added up over the vCPUs."""
    counters: dict[str, int] = {}
    for name, value in re.findall(r"^\s*(?:vm|vcpu\.\d+)\.(\w+)\.(?:sum|cur)=(\d+)$", domstats, re.MULTILINE):
        counters[name] = counters.get(name, 0) + int(value)
    return counters


def _debugfs_counters(qemu: int) -> dict[str, int]:
    files = (
        file for file in Path("/sys/kernel/debug/kvm").glob(f"{qemu}-*/*") if file.name in _PROVING_COUNTERS
    )
    try:
        return {file.name: int(file.read_text()) for file in files}
    except OSError:
        return {}


def kvm_counters(name: str) -> dict[str, int]:
    """A kernel in lockdown refuses debugfs, so that is only for libvirt before 8.9, which has no `--vm`."""
    with suppress(Failure):
        counters = parse_counters(virsh("domstats", "--vm", "--vcpu", name))
        if "exits" in counters:
            return counters
    return _debugfs_counters(qemu_pid(name))


def is_paused(name: str) -> bool:
    return name in virsh("list", "--name", "--state-paused").splitlines()
