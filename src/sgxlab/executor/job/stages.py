"""Takes a trial through its stages. A server's client runs in a second agent, where the load comes from."""

from __future__ import annotations

from typing import Iterable, NamedTuple, NoReturn

from ..protocol import stages
from ..protocol.plans import ShellPlan, Step, TrialPlan
from ..protocol.stages import CountedRun, KeptFile, LoadRequest, OpenRequest, Stop, Stopped, TrialResult, both
from ..protocol.verbs import Reply, Request, Verb
from ..system import libvirt
from ..system.counters import GuestWatch
from ..system.exits import ExitWatch
from .channel import ANSWER_SECONDS, Channel
from .console import Console

_ANSWER_SECONDS_WITHOUT_FILES = 90
# The minimal init has not.
_MOUNT_TERMINALS = "mkdir -p /dev/pts; mountpoint -q /dev/pts || mount -t devpts devpts /dev/pts"


class Agents(NamedTuple):
    """Where a visit's trials take place."""

    target: Channel
    guest: str | None
    load: Channel | None = None
    address: str = "127.0.0.1"
    """The target's, as the load reaches it."""
    server_cpus: list[int] | None = None

    def take_kept(self) -> list[KeptFile]:
        kept, self.target.kept = self.target.kept, []
        if self.load and self.load.kept:
            kept += [{**file, "name": f"client/{file['name']}"} for file in self.load.kept]
            self.load.kept = []
        return kept


def run_trial(trial: TrialPlan, agents: Agents, console: Console | None) -> TrialResult | Stop:
    """Raises `Failure` if an agent is gone."""
    return _Stages(trial, agents, console).run()


def _seconds(steps: Iterable[Step | None]) -> float:
    return sum(
        step["timeout"] + (step["linger"]["seconds"] if "linger" in step else 0) for step in steps if step
    )


class _Stages:
    def __init__(self, trial: TrialPlan, agents: Agents, console: Console | None) -> None:
        self._console = console
        self._trial = trial
        self._agents = agents
        self._driver = agents.load if trial["service"] and agents.load else agents.target
        self._opened: list[Channel] = []
        self._opening = _seconds([*trial["setup"], trial["service"] and trial["service"]["start"]])
        self._one_run = _seconds([*trial["reset"], trial["measure"], trial["startup"]])
        self._closing = _seconds(trial["teardown"])
        self._untimed_run = self._closing + self._opening + self._one_run

    def run(self) -> TrialResult | Stop:
        result: TrialResult | Stop
        try:
            result = self._perform()
        except Stopped as stopped:
            result = stopped.stop
        for channel in reversed(self._opened):
            try:
                self._ask(channel, stages.CLOSE, None, self._closing)
            except Stopped as stopped:
                result = both(None if result["status"] == "ok" else result, stopped.stop)
        return result

    def _ask(self, channel: Channel, stage: Verb[Request, Reply], request: Request, seconds: float) -> Reply:
        """The agent keeps each step's timeout. This one, of all the stage's steps, catches a guest that hangs."""
        trial = self._trial
        slack = (
            ANSWER_SECONDS
            if trial["files"] or trial["build"] or trial["setup"]
            else _ANSWER_SECONDS_WITHOUT_FILES
        )
        return channel.ask(stage, request, seconds + slack, trial["root"] and channel is self._agents.target)

    def _perform(self) -> TrialResult:
        trial, target, address = self._trial, self._agents.target, self._agents.address
        if self._console and self._console.shell:
            self._converse(self._console, self._console.shell)
        checking = self._untimed_run * (trial["enclave_check"] != "never")
        measuring = self._one_run * (trial["warmup"] + trial["repeat"])
        is_counted = trial["counters"] or trial["evidence"]
        if not trial["service"] and not is_counted:
            return self._ask(
                target, stages.RUN_WHOLE, trial, self._opening + measuring + checking + self._closing
            )
        self._opened.append(target)
        request: OpenRequest = {"trial": trial, "address": address, "cpus": self._agents.server_cpus}
        opened, load_cpus = self._ask(target, stages.OPEN, request, self._opening), None
        if trial["service"] and opened["server"] and self._driver is not target:
            self._opened.append(self._driver)
            load: LoadRequest = {"trial": trial, "address": address, "port": opened["server"]["port"]}
            load_cpus = self._ask(self._driver, stages.OPEN_LOAD, load, _seconds(trial["service"]["prepare"]))
        runs = self._ask(self._driver, stages.MEASURE, None, measuring)
        counted = self._counted() if is_counted and not runs["unmatched"] else None
        return {
            "status": "ok",
            "opened": opened,
            "runs": runs["runs"],
            "unmatched": runs["unmatched"],
            "load_cpus": load_cpus,
            "counted": counted,
            "enclave": self._ask(target, stages.FIND_ENCLAVE, None, checking),
        }

    def _converse(self, console: Console, shell: ShellPlan) -> NoReturn:
        """The shell opens also after a setup that failed, which is when it is needed most."""
        target = self._agents.target
        self._opened.append(target)
        request: OpenRequest = {"trial": self._trial, "address": self._agents.address, "cpus": None}
        try:
            self._ask(target, stages.OPEN, request, self._opening)
        except Stopped as stopped:
            console.say(str(stopped))
        if shell["size"] and self._agents.guest:
            target.run_as_root(_MOUNT_TERMINALS)
        self._ask(target, stages.START_SHELL, shell, 0)
        console.say("a shell in the trial's folder; $SGXLAB_COMMAND runs its command, and `exit` ends it")
        while self._ask(target, stages.TYPE, console.typed(), 0):
            pass
        raise Stopped({"status": "skipped", "cause": "a shell ran in its place", "fix": ""})

    def _counted(self) -> CountedRun:
        """The timed runs hold without their evidence, as for a program that refuses a preloaded library."""
        self._ask(self._driver, stages.RESET, None, self._untimed_run)
        try:
            return self._count()
        except Stopped as stopped:
            if self._trial["counters"]:
                raise
            why = stopped.stop["cause"]
            return {"counts": {}, "unavailable": {"everything": why}, "user_mode_only": False, "seconds": 0}

    def _count(self) -> CountedRun:
        target, guest = self._agents.target, self._agents.guest
        self._ask(target, stages.START_COUNTING, not guest, self._one_run)
        qemu = libvirt.qemu_pid(guest) if guest else None
        exits = libvirt.kvm_counters(guest)["exits"] if guest else 0
        reasons = ExitWatch(qemu) if qemu and self._trial["evidence"] else None
        watch = GuestWatch(qemu) if qemu else None
        try:
            seconds = self._ask(self._driver, stages.RUN_COUNTED, None, self._one_run)
        finally:
            outside = watch.stop() if watch else None
            outside = reasons.added_to(outside) if reasons and outside else outside
            exits = libvirt.kvm_counters(guest)["exits"] - exits if guest else 0
            inside = self._ask(target, stages.STOP_COUNTING, None, self._one_run)
        counts = inside["counts"]
        if guest and outside:
            counts.update({"vm_exits": exits, **outside["counts"]})
            inside["unavailable"].update(outside["unavailable"])
        else:
            counts["host_context_switches"] = counts["context_switches"]
        return {**inside, "seconds": seconds}
