"""One platform in one round: apply, boot, prove, run its trials, prove again. The caller restores the host."""

from __future__ import annotations

import signal
import time
from contextlib import ExitStack, closing
from pathlib import Path

from . import guest, proofs, settings
from .bare_metal import trial_runner_on_host
from .channel import Channel
from .conductor import Conductor, Stage
from .durable import write_json
from .failures import Cancelled, Failure, Refusal
from .frames import Frame
from .inspection import Inspection
from .journal import Journal
from .kernel_log import KernelLog
from .load import GUEST_ADDRESS_SCRIPT, trial_runner_on_generator
from .model import Job, Json, VisitPlan
from .occupants import occupants, refuse_change_under, refuse_epc_overcommit
from .spool import Spool
from .tree import Tree

# On each vCPU, writes a buffer over and over that no cache can hold.
_BUSY_LOOP = "for cpu in $(seq $(nproc)); do dd if=/dev/zero of=/dev/null bs=64M 2>/dev/null & done"


class Visit:
    def __init__(self, plan: VisitPlan, job: Job, folder: Path, tree: Tree, journal: Journal) -> None:
        self._plan = plan
        self._job = job
        self._folder = folder
        self._tree = tree
        self._journal = journal
        self._spool = Spool(folder / "spool", plan["label"]["id"])
        self._omitted: dict[str, str] = {}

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
            if isinstance(failure, Refusal) or self._plan["hold"]:
                raise
        finally:
            ending = {
                "record": "closing",
                "status": status,
                "reason": reason,
                "seconds": time.monotonic() - started,
            }
            self._spool.append(
                Frame(ending, [guest.console(self._plan["guest"])] if self._plan["guest"] else [])
            )
        return reason

    def publish(self) -> None:
        self._spool.close()

    def _measure(self) -> None:
        self._make_way()
        wanted = self._plan["settings"]
        self._omitted = settings.apply(self._tree, self._journal, wanted, self._job["allow_fallback"])
        applied = {name: value for name, value in wanted.items() if name not in self._omitted}
        inspection = Inspection(self._plan, self._job, self._tree, applied)
        with ExitStack() as stack:
            channel = self._start(stack)
            log = stack.enter_context(closing(KernelLog(rearm=bool(self._job["user"]))))
            found = self._prove("before", inspection.inspect(channel), log)
            if self._plan["hold"]:
                self._hold(channel, self._plan["hold"]["script"], found)
            stage = self._stage(channel, stack)
            for key in self._plan["trials"]:
                result = Conductor(stage, self._job["trials"][key]).run()
                logged = {"guest": result.header["kernel_log"], "host": log.new_warnings()}
                self._spool.append(Frame({**result.header, "key": key, "kernel_log": logged}, result.blobs))
            self._prove("after", inspection.inspect(channel), log)

    def _make_way(self) -> None:
        plan = self._plan
        to_change = settings.differing(settings.read_all(self._tree), plan["settings"])
        epc = sum(one["epc"] for one in [*plan["company"], *([plan["guest"]] if plan["guest"] else [])])
        if to_change or epc:
            others = occupants(self._tree)
            refuse_change_under(others.guests, to_change)
            refuse_epc_overcommit(others, plan["epc_for_guests"], epc)

    def _start(self, stack: ExitStack) -> Channel:
        context = self._job, self._folder, self._journal
        busy = []
        for plan in self._plan["company"]:
            if plan["role"] == "holder":
                guest.create(plan, *context)
                continue
            neighbour = stack.enter_context(guest.trial_runner_in_guest(plan, *context))
            if plan["role"] == "busy":
                busy.append(neighbour)
        if self._plan["guest"]:
            channel = stack.enter_context(guest.trial_runner_in_guest(self._plan["guest"], *context))
        else:
            channel = stack.enter_context(trial_runner_on_host(self._plan, *context))
        for neighbour in busy:
            neighbour.run_as_root(_BUSY_LOOP)
        return channel

    def _stage(self, target: Channel, stack: ExitStack) -> Stage:
        plan, job = self._plan, self._job
        name = plan["guest"]["name"] if plan["guest"] else None
        if not any(job["trials"][key]["service"] for key in plan["trials"]):
            return Stage(target, name)
        if job["generator"]:
            load, address = stack.enter_context(trial_runner_on_generator(job["generator"], self._folder))
        else:
            runner = trial_runner_on_host(plan, job, self._folder, self._journal, for_load=True)
            load, address = stack.enter_context(runner), "127.0.0.1"
        if name:
            address = target.run_as_root(GUEST_ADDRESS_SCRIPT).strip()
        return Stage(target, name, load, address, plan["server_cpus"])

    def _prove(self, when: str, report: Json, log: KernelLog) -> list[Json]:
        found: list[Json] = report["proofs"]
        if self._plan["enclaves"] and not log.readable:
            found.append(
                proofs.proof("kernel log", "clean", None, "only root may read the host's kernel log", {})
            )
        self._spool.append(Frame({"record": "proofs", "when": when, "omitted": self._omitted, **report}))
        wrong = [
            f"{p['name']} is not {p['expected']}: {p['detail']}" for p in found if p["status"] == "mismatch"
        ]
        if wrong:
            raise Failure(f"{when} the trials, {'; '.join(wrong)}")
        return found

    def _hold(self, channel: Channel, script: str, found: list[Json]) -> None:
        """Leaves the guest to its user until the job is cancelled."""
        write_json(self._folder / "held.json", {"output": channel.run_as_root(script), "proofs": found})
        while True:
            signal.pause()
