"""Takes a trial through its stages. A server's client runs in a second trial runner, where the load comes from."""

from __future__ import annotations

import time
from typing import NamedTuple

from . import domains
from .channel import Channel
from .counters import GuestWatch
from .frames import Frame
from .model import Json, Trial
from .stage_replies import both, has_stopped


class Stage(NamedTuple):
    """Where a visit's trials take place."""

    target: Channel
    guest: str | None
    load: Channel | None = None
    address: str = "127.0.0.1"
    """The target's, as the load reaches it."""
    server_cpus: list[int] | None = None


class _Stopped(Exception):
    def __init__(self, reply: Frame) -> None:
        super().__init__()
        self.reply = reply


def failed_trial(problem: str, seconds: float) -> Frame:
    return Frame({"record": "trial", "problem": problem, "kernel_log": [], "seconds": seconds}, [b""])


class Conductor:
    def __init__(self, stage: Stage, trial: Trial) -> None:
        self._stage = stage
        self._trial = trial
        self._driver = stage.load if trial["service"] and stage.load else stage.target
        self._opened: list[Channel] = []
        self._guest_log: list[str] = []

    def run(self) -> Frame:
        """The blobs hold, for each measured run, its stdout, its stderr and its outputs; or a failure's output."""
        started = time.monotonic()
        try:
            result = self._perform()
        except _Stopped as stopped:
            result = stopped.reply
        for channel in reversed(self._opened):
            try:
                self._ask(channel, "close")
            except _Stopped as stopped:
                result = both(result, stopped.reply)
        header = {
            "record": "trial",
            "outputs": self._trial["outputs"],
            "runs": [],
            "problem": "",
            **result.header,
        }
        return Frame(
            {**header, "kernel_log": self._guest_log, "seconds": time.monotonic() - started}, result.blobs
        )

    def _ask(self, channel: Channel, stage: str, **arguments: object) -> Frame:
        as_root = self._trial["root"] and channel is self._stage.target
        reply = channel.stage(stage, self._trial, arguments, as_root)
        self._guest_log += reply.header["kernel_log"]
        if has_stopped(reply):
            raise _Stopped(reply)
        return reply

    def _perform(self) -> Frame:
        target, trial = self._stage.target, self._trial
        if not trial["service"] and not trial["counters"]:
            return self._ask(target, "run_whole", trial=trial)
        self._opened.append(target)
        opened = self._ask(
            target, "open", trial=trial, address=self._stage.address, cpus=self._stage.server_cpus
        )
        found = {"target": opened.header}
        if self._driver is not target:
            self._opened.append(self._driver)
            endpoint = {"address": self._stage.address, "port": opened.header["port"]}
            found["load"] = self._ask(self._driver, "open_load", trial=trial, **endpoint).header
        measured = self._ask(self._driver, "measure")
        if trial["counters"]:
            found["counters"] = self._count()
        return Frame({**measured.header, **found}, measured.blobs)

    def _count(self) -> Json:
        target, guest = self._stage.target, self._stage.guest
        exits = domains.kvm_counters(guest)["exits"] if guest else 0
        self._ask(target, "start_counting", with_tlb=not guest)
        watch = GuestWatch(domains.qemu_pid(guest)) if guest else None
        try:
            seconds = self._ask(self._driver, "run_counted").header["seconds"]
        finally:
            outside = watch.stop() if watch else None
            inside = self._ask(target, "stop_counting").header
        counts, unavailable = inside["counts"], inside["unavailable"]
        if guest and outside:
            counts.update(outside["counts"], vm_exits=domains.kvm_counters(guest)["exits"] - exits)
            unavailable.update(outside["unavailable"])
        else:
            counts["host_context_switches"] = counts["context_switches"]
        return {
            "seconds": seconds,
            "counts": counts,
            "unavailable": unavailable,
            "user_mode_only": inside["user_mode_only"],
        }
