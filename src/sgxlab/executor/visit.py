"""One platform in one round: apply, boot, prove, run its trials, prove again. The caller restores the host."""

from __future__ import annotations

import time
from contextlib import ExitStack
from pathlib import Path

from . import domains, facts, proofs, settings
from .bare_metal import trial_runner_on_host
from .channel import Channel
from .durable import read_json
from .failures import Cancelled, Failure, Refusal
from .frames import Frame
from .guest import console, trial_runner_in_guest
from .journal import Journal
from .model import Job, Json, VisitPlan
from .other_guests import refuse_change_under, running_guests
from .spool import Spool
from .tree import Tree


class Visit:
    def __init__(self, plan: VisitPlan, job: Job, folder: Path, tree: Tree, journal: Journal) -> None:
        self._plan = plan
        self._job = job
        self._folder = folder
        self._tree = tree
        self._journal = journal
        self._bundle = read_json(Path(job["bundle"], "bundle.json")) if job["bundle"] else None
        self._spool = Spool(folder / "spool", plan["label"]["id"])
        self._settings: dict[str, str] = {}

    def run(self) -> str:
        """Returns why the visit failed, or nothing. A refusal or a cancellation is spooled and passed on."""
        started = time.monotonic()
        opening = {"record": "opening", "label": self._plan["label"], "boot_id": self._tree.boot_id()}
        self._spool.append(Frame({**opening, "started": time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime())}))
        status, reason = "failed", "the executor failed"
        try:
            self._measure()
            status, reason = "ok", ""
        except Cancelled:
            status, reason = "interrupted", "the run was cancelled"
            raise
        except Failure as failure:
            reason = str(failure)
            if isinstance(failure, Refusal):
                raise
        finally:
            closing = {
                "record": "closing",
                "status": status,
                "reason": reason,
                "seconds": time.monotonic() - started,
            }
            self._spool.append(Frame(closing, [console(self._plan["guest"])] if self._plan["guest"] else []))
        return reason

    def publish(self) -> None:
        self._spool.close()

    def _measure(self) -> None:
        wanted, guest = self._plan["settings"], self._plan["guest"]
        to_change = settings.differing(settings.read_all(self._tree), wanted)
        if to_change:
            refuse_change_under(running_guests(self._tree), to_change)
        settings.apply(self._tree, self._journal, wanted)
        self._settings = settings.read_all(self._tree)
        with ExitStack() as stack:
            if guest:
                channel = stack.enter_context(
                    trial_runner_in_guest(guest, self._job, self._folder, self._journal)
                )
            else:
                channel = stack.enter_context(trial_runner_on_host(self._job, self._folder, self._journal))
            self._prove("before", channel)
            for key in self._plan["trials"]:
                result = channel.run(self._job["trials"][key])
                self._spool.append(Frame({**result.header, "key": key}, result.blobs))
            self._prove("after", channel)

    def _prove(self, when: str, channel: Channel) -> None:
        seen = channel.observe()
        now = settings.read_all(self._tree)
        found = [proofs.prove_settings({**self._settings, **self._plan["settings"]}, now)]
        if self._bundle:
            found.append(proofs.prove_bundle(self._bundle["files"], seen["bundle"]))
        found += self._prove_guest(seen["machine"])
        if self._plan["guest"]:
            provenance = {"host": facts.describe(self._tree), "guest": seen["machine"]}
        else:
            provenance = {"host": seen["machine"]}
        if self._bundle:
            provenance["bundle"] = self._bundle
        self._spool.append(
            Frame(
                {"record": "proofs", "when": when, "proofs": found, "settings": now, "provenance": provenance}
            )
        )
        wrong = [
            f"{p['name']} is not {p['expected']}: {p['detail']}" for p in found if p["status"] == "mismatch"
        ]
        if wrong:
            raise Failure(f"{when} the trials, {'; '.join(wrong)}")

    def _prove_guest(self, machine: Json) -> list[Json]:
        guest = self._plan["guest"]
        if guest is None:
            return []
        counters = domains.kvm_counters(guest["name"])
        qemu = domains.qemu_pid(guest["name"])
        backing = proofs.guest_memory_backing(self._tree.read(f"/proc/{qemu}/smaps") or "")
        found = [
            proofs.prove_paging(self._settings.get("paging", "unknown"), counters),
            proofs.prove_huge_pages(self._settings.get("thp", "never"), counters, backing),
            proofs.prove_pinning(guest["cpus"], proofs.vcpu_affinities(self._tree, qemu)),
        ]
        return [*found, proofs.prove_epc(guest["epc"], machine["epc"])] if guest["epc"] else found
