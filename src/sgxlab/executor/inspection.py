"""Observes a running visit, before its trials and after them."""

from __future__ import annotations

import os
import time
from pathlib import Path

from . import bundle, domains, facts, guest_memory, proofs, settings, sgx_proofs, upgrades
from .channel import Channel
from .durable import read_json
from .model import GuestPlan, Job, Json, VisitPlan, guests_of
from .occupants import Occupants, occupants
from .settings.interrupts import affinities
from .tree import Tree

_SHOWN_BY_THE_HOST = ("settings", "paging", "thp", "ksm", "pinning", "neighbour", "host_epc")


def _sharing_warning(others: Occupants) -> dict[str, str]:
    named = [f"the guest {name}" for name in others.guests] + [
        f"an enclave of {name}" for name in others.enclaves
    ]
    return {"shared host": f"Someone else's work was running: {', '.join(named)}."} if named else {}


class Inspection:
    def __init__(self, plan: VisitPlan, job: Job, tree: Tree, applied: dict[str, str]) -> None:
        self._plan = plan
        self._tree = tree
        self._has_root = bool(job["user"])
        self._bundle = read_json(Path(job["bundle"], "bundle.json")) if job["bundle"] else None
        self._bundle_files = bundle.files_for(job)
        unnamed = {
            name: value for name, value in settings.read_all(tree).items() if name not in settings.DRIFTING
        }
        self._expected = {**unnamed, **applied}
        self._irqs = applied.get("irq_affinity")
        self._seen: Json = {}
        self._neighbour_times: dict[str, tuple[float, float]] = {}

    def inspect(self, channel: Channel) -> Json:
        self._seen = channel.observe()
        return self._report(self._seen)

    def inspect_from_outside(self) -> Json:
        """For a visit whose trial runner is gone or in the middle of a trial: only what the host itself shows."""
        report = self._report(self._seen)
        shown = _SHOWN_BY_THE_HOST + (("placement",) if self._plan["guest"] else ())
        return {**report, "proofs": [proof for proof in report["proofs"] if proof["name"] in shown]}

    def _report(self, seen: Json) -> Json:
        guest, company = self._plan["guest"], self._plan["company"]
        qemu = {plan["name"]: domains.qemu_pid(plan["name"]) for plan in guests_of(self._plan)}
        others = occupants(self._tree, list(qemu.values()))
        host = self._describe_host(facts.describe(self._tree) if guest else seen["machine"], others)
        now = settings.read_all(self._tree)

        found = [proofs.prove_settings(self._expected, now), *self._prove_sgx(seen, host)]
        found += [
            self._prove_neighbour(plan, qemu[plan["name"]]) for plan in company if plan["role"] != "holder"
        ]
        provenance = {"host": host}
        warnings = {**_sharing_warning(others), **self._control_warning(now)}
        if upgrades.is_started_by_timer(self._tree):
            warnings["upgrade under way"] = "apt's daily job was running on the host."
        if self._bundle:
            found.append(proofs.prove_bundle(self._bundle_files, seen["bundle"]))
            provenance["bundle"] = self._bundle
        if guest:
            found += self._prove_guest(guest, qemu[guest["name"]], seen["machine"])
            provenance["guest"] = seen["machine"]
            warnings.update(guest_memory.split_warning(next(one for one in found if one["name"] == "thp")))
            warnings.update(
                sgx_proofs.feature_warning(host["enclave_features"], seen["machine"]["enclave_features"])
            )
        elif self._plan["cpus"]:
            where = seen["machine"]["allowed_cpus"], seen["machine"]["memory_nodes"]
            found.append(proofs.prove_placement(self._plan["cpus"], self._plan["numa_node"], *where))
        return {"proofs": found, "settings": now, "provenance": provenance, "warnings": warnings}

    def _control_warning(self, now: dict[str, str]) -> dict[str, str]:
        left = ", ".join(
            f"{name} stayed {now[name]}" for name in settings.unmet_defaults(now, self._plan["settings"])
        )
        why = "Someone else's guest was running" if self._has_root else "The run had no root"
        return {"not controlled": f"{why}, so {left}."} if left else {}

    def _describe_host(self, description: Json, others: Occupants) -> Json:
        host = {**description, "epc_left_to_host": description["epc"] - others.held_epc}
        if self._irqs:
            unmoved = (file for file, cpus in affinities(self._tree).items() if cpus != self._irqs)
            host["irqs_not_moved"] = sorted(int(Path(file).parent.name) for file in unmoved)
        return host

    def _prove_sgx(self, seen: Json, host: Json) -> list[Json]:
        found = [sgx_proofs.prove_enclave_access(seen["enclave_access"])] if self._plan["enclaves"] else []
        if self._plan["epc_left_to_host"] is not None:
            found.append(
                sgx_proofs.prove_host_epc(
                    self._plan["epc_left_to_host"], host["epc"], host["epc_left_to_host"]
                )
            )
        return found

    def _prove_guest(self, guest: GuestPlan, qemu: int, machine: Json) -> list[Json]:
        counters = domains.kvm_counters(guest["name"])
        backing = guest_memory.backing_of(self._tree.read(f"/proc/{qemu}/smaps") or "")
        threads = proofs.thread_affinities(self._tree, qemu)
        paging, thp = self._expected.get("paging", "unknown"), self._expected.get("thp", "never")
        found = [
            proofs.prove_paging(paging, counters),
            guest_memory.prove_huge_pages(thp, paging, counters, backing, guest["epc"]),
            guest_memory.prove_unmerged(backing),
            proofs.prove_pinning(guest["cpus"], threads.vcpus),
        ]
        if self._plan["cpus"]:
            # Reading it walks all of the guest's memory.
            policies = None if self._plan["numa_node"] is None else self._tree.read(f"/proc/{qemu}/numa_maps")
            nodes = proofs.bound_nodes(policies or "")
            found.append(
                proofs.prove_placement(self._plan["cpus"], self._plan["numa_node"], threads.all, nodes)
            )
        if guest["thp"]:
            found.append(proofs.prove_reading("guest_thp", guest["thp"], machine["thp"]))
        if guest["invariant_tsc"]:
            found.append(proofs.prove_invariant_tsc(machine["flags"].split(), machine["clock_source"]))
        if guest["epc"]:
            found.append(sgx_proofs.prove_epc(guest["epc"], machine["epc"]))
        return found

    def _prove_neighbour(self, plan: GuestPlan, qemu: int) -> Json:
        """The load is measured from one inspection to the next."""
        fields = (self._tree.read(f"/proc/{qemu}/stat") or "").rpartition(")")[2].split()
        if not fields:
            return proofs.prove_neighbour(plan["role"], running=False, load=None)
        used, now = (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK"), time.monotonic()
        earlier = self._neighbour_times.get(plan["name"])
        self._neighbour_times[plan["name"]] = used, now
        load = (used - earlier[0]) / (now - earlier[1]) / len(plan["cpus"]) if earlier else None
        return proofs.prove_neighbour(plan["role"], running=True, load=load)
