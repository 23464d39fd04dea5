"""Does the stages of a trial, on a host, in a guest or on a load generator. It knows no workload by name."""

from __future__ import annotations

import contextlib
import os
import re
import shlex
import time
from functools import partial
from typing import Any, Callable, ContextManager

from ..protocol import stages
from ..protocol.failures import Failure
from ..protocol.plans import ADDRESS, PORT, SKIPPED, Keep, ShellPlan, Step, TrialPlan
from ..protocol.stages import (
    TAIL_BYTES,
    BuildFolder,
    Counts,
    Entered,
    KeptFile,
    LoadRequest,
    Opened,
    OpenRequest,
    Runs,
    Served,
    Stop,
    Stopped,
    TimedRun,
    TrialResult,
    both,
    failed,
)
from ..protocol.tree import Tree
from ..system import confinement, packages, store_bypass
from ..system.counters import WorkloadWatch
from ..system.processes import descendants, remove_tree
from . import building, enclave_use, failed_steps, kernel_probes
from .evidence import EvidenceWatch
from .keeping import kept_files
from .process import OUTPUT_LIMIT, Finished, Processes
from .server import Server, ServerProblem, ServerTooSlow, free_port
from .shell import Shell
from .usage import UsageMeter
from .workspace import Workspace

_SKIP_STATUS = 77
_NOTHING = contextlib.nullcontext()
_FOLDER_MARK = re.compile(r"^@(bundle|out)(?=/|$)")


def _tail(finished: Finished) -> bytes:
    return finished.stdout[-TAIL_BYTES:] + finished.stderr[-TAIL_BYTES:]


def _unmatched(patterns: list[str], finished: Finished) -> str:
    streams = (finished.stdout, finished.stderr)
    for pattern in patterns:
        if not any(re.search(pattern, text.decode(errors="replace"), re.MULTILINE) for text in streams):
            return f"the output does not match {pattern}"
    return ""


def _store_bypass_of(step: Step) -> ContextManager[str | None]:
    return store_bypass.as_wanted(step["store_bypass"]) if "store_bypass" in step else _NOTHING


class TrialStages:
    def __init__(self, processes: Processes, space: Workspace, bundle: str, account: dict[str, str]) -> None:
        """`account` is the environment of the account that the steps run as."""
        self._processes = processes
        self._space = space
        self._account = account
        self._work, self._out = space.work, space.out
        self._folders = {"@bundle": bundle, "@out": str(self._out)}
        self._endpoint: dict[str, str] = {}
        self._server: Server | None = None
        self._teardown: list[Step] = []
        self._keep: Keep | None = None
        self._meter = UsageMeter()
        self._evidence: EvidenceWatch | None = None
        self._suspects: dict[str, bool] = {}
        self.kept: list[KeptFile] = []
        self._answers: dict[str, Callable[[Any], Any]] = dict(
            [
                stages.OPEN.by(self._open),
                stages.OPEN_LOAD.by(self._open_load),
                stages.MEASURE.by(self._measure),
                stages.RESET.by(self._prepare_untimed_run),
                stages.START_COUNTING.by(self._start_counting),
                stages.RUN_COUNTED.by(self._run_counted),
                stages.STOP_COUNTING.by(self._stop_counting),
                stages.FIND_ENCLAVE.by(self._find_enclave),
                stages.BUILD.by(self._build),
                stages.START_SHELL.by(self._start_shell),
                stages.TYPE.by(lambda keys: self._shell.type(keys, self._show)),
                stages.CLOSE.by(self._close),
                stages.RUN_WHOLE.by(self._run_whole),
            ]
        )

    def perform(self, stage: str, request: object) -> Any:
        """Whatever goes wrong is raised as `Stopped`."""
        try:
            return self._answers[stage](request)
        except ServerProblem as problem:
            output = self._server.output(TAIL_BYTES) if self._server else b""
            raise Stopped(
                failed(f"the server {problem}", output, isinstance(problem, ServerTooSlow))
            ) from None
        except Failure as failure:
            raise Stopped(failed(str(failure))) from None
        except OSError as error:
            raise Stopped(failed(f"the trial's files could not be handled: {error}")) from None

    def _begin(self, trial: TrialPlan) -> None:
        self._trial, self._endpoint, self._teardown, self._server, self._serving = trial, {}, [], None, False
        self._keep = trial["keep"]
        self._space.prepare({".": trial["build"]} if trial["build"] else trial["files"])

    def _show(self, output: bytes) -> None:
        if self._processes.show and output:
            self._processes.show(output)

    def _build(self, plan: TrialPlan) -> BuildFolder:
        self._begin(plan)
        if not plan["build"]:
            building.date_sources(self._work)
        changes = building.Changes(self._work)
        self._step(plan["measure"], "the build")
        self._processes.kill_leftovers()
        return {"path": str(self._work), "products": changes.hashes()}

    def _start_shell(self, plan: ShellPlan) -> None:
        trial = self._trial
        command = self._out / "command"
        own = {name: self._located(value) for name, value in trial["measure"].get("environment", {}).items()}
        words = ["env", *(f"{name}={value}" for name, value in own.items()), *self._argv(trial["measure"])]
        command.write_text(f"#!/bin/sh\nexec {shlex.join(words)}\n")
        command.chmod(0o700)
        self._shell = Shell(plan, self._work, {**self._environment(), "SGXLAB_COMMAND": str(command)})

    def _run_whole(self, trial: TrialPlan) -> TrialResult:
        request: OpenRequest = {"trial": trial, "address": "", "cpus": None}
        stop: Stop | None = None
        try:
            opened, runs = self.perform(stages.OPEN.name, request), self.perform(stages.MEASURE.name, None)
            enclave = self.perform(stages.FIND_ENCLAVE.name, None)
        except Stopped as stopped:
            stop = stopped.stop
        try:
            self.perform(stages.CLOSE.name, None)
        except Stopped as stopped:
            stop = both(stop, stopped.stop)
        if stop:
            raise Stopped(stop)
        return {
            "status": "ok",
            "opened": opened,
            "runs": runs["runs"],
            "unmatched": runs["unmatched"],
            "load_cpus": None,
            "counted": None,
            "enclave": enclave,
        }

    def _open(self, request: OpenRequest) -> Opened:
        trial, address = request["trial"], request["address"]
        self._begin(trial)
        versions, service = packages.versions(trial["packages"]), trial["service"]
        with _store_bypass_of(service["start"] if service else trial["measure"]) as status:
            pass
        if service:
            port = free_port(address, service["port"])
            self._endpoint = {ADDRESS: address, PORT: str(port)}
        self._set_up()
        server = self._serve(service["start"], address, port, request["cpus"]) if service else None
        return {"packages": versions, "server": server, "store_bypass": status}

    def _set_up(self) -> None:
        self._teardown = self._trial["teardown"]
        for step in self._trial["setup"]:
            self._step(step, "setup")
        if self._trial["setup"]:
            os.sync()

    def _serve(self, start: Step, address: str, port: int, cpus: list[int] | None) -> Served:
        own, log = os.sched_getaffinity(0), self._space.server_log
        if cpus:
            confinement.move_to(cpus)
        allowed = os.sched_getaffinity(0)
        failed_steps.forget(self._out)
        self._announce(start, "the server")
        try:
            log.write_bytes(b"")
            with log.open("ab") as output, _store_bypass_of(start):
                environment = self._environment(start)
                started = time.perf_counter()
                process = self._processes.start(self._argv(start), self._work, environment, output)
        finally:
            os.sched_setaffinity(0, own)
        self._server = Server(
            process, log, address, port, partial(failed_steps.problem_of, start, out=self._out)
        )
        seconds = self._server.await_port(started, start["timeout"])
        self._serving = True
        return {"port": port, "startup": seconds, "cpus": sorted(allowed)}

    def _open_load(self, request: LoadRequest) -> list[int]:
        self._begin(trial := request["trial"])
        self._endpoint = {ADDRESS: request["address"], PORT: str(request["port"])}
        for step in trial["service"]["prepare"] if trial["service"] else []:
            self._step(step, "prepare")
        return sorted(os.sched_getaffinity(0))

    def _start_counting(self, with_tlb: bool) -> None:
        plan = self._trial["evidence"]
        self._evidence = EvidenceWatch(plan, self._folders["@bundle"], self._out) if plan else None
        self._watch = WorkloadWatch(with_tlb)

    def _run_counted(self, _: None) -> float:
        # Hardware counters skip enclave code unless the SDK is told to opt in.
        extra = {"SGX_DBG_OPTIN": "1"}
        if self._evidence:
            extra.update(self._evidence.preloading(self._environment(self._trial["measure"])))
        return self._step(self._trial["measure"], "the counted run", extra).seconds

    def _stop_counting(self, _: None) -> Counts:
        counts = self._watch.stop()
        evidence, self._evidence = self._evidence, None
        return evidence.added_to(counts) if evidence else counts

    def _close(self, _: None) -> None:
        try:
            if self._server and self._serving:
                self._server.require_still_serving()
        finally:
            self._clean_up()

    def _clean_up(self) -> None:
        try:
            if self._server:
                self._server.stop()
                self._show(b"--- the end of the server's output\n" + self._server.output(TAIL_BYTES))
            for step in self._teardown:
                self._step(step, "teardown")
        finally:
            self._teardown = []
            self._processes.kill_leftovers()
            self._take_kept()
            self._space.clear()

    def _take_kept(self) -> None:
        """Before any untimed run, since what `keep` names is to come from a timed one."""
        keep, self._keep = self._keep, None
        self.kept += kept_files(keep, self._work) if keep else []

    def _prepare_untimed_run(self, _: None) -> None:
        if not self._trial["repeatable"]:
            self._clean_up()
            self._begin({**self._trial, "keep": None})
            self._set_up()
        self._take_kept()
        self._reset()

    def abandon(self) -> None:
        """When the agent itself must end. A trial that it was in still gets its teardown."""
        with contextlib.suppress(Stopped):
            self._clean_up()
        remove_tree(self._space.folder)

    def _reset(self) -> None:
        """A file that an earlier run wrote must not pass for the next one's."""
        for name in self._trial["reads"]:
            (self._work / name).unlink(missing_ok=True)
        for step in self._trial["reset"]:
            self._step(step, "reset")
            os.sync()

    def _measure(self, _: None) -> Runs:
        trial, printed = self._trial, 0
        for _run in range(trial["warmup"]):
            self._reset()
            self._step(trial["measure"], "the warm-up run")
        runs: list[TimedRun] = []
        unmatched = ""
        while len(runs) < trial["repeat"] and not unmatched:
            self._reset()
            with kernel_probes.timing(trial["probes"], self._out) if trial["probes"] else _NOTHING:
                finished = self._step(trial["measure"], "the client" if trial["service"] else "the command")
            unmatched = _unmatched(trial["require"], finished)
            files = {name: self._read(name, finished) for name in trial["reads"]}
            printed += len(finished.stdout) + len(finished.stderr) + sum(map(len, files.values()))
            if printed > OUTPUT_LIMIT:
                cause = f"the runs wrote more than {OUTPUT_LIMIT >> 20} MiB of output"
                raise Stopped(failed(cause, _tail(finished)))
            runs.append(
                {
                    "seconds": finished.seconds,
                    "usage": self._meter.of(finished.reaped),
                    "stdout": finished.stdout,
                    "stderr": finished.stderr,
                    "outputs": {name: self._take(name) for name in trial["outputs"]},
                    "files": files,
                    "startup": self._step(trial["startup"], "the empty run").seconds
                    if trial["startup"]
                    else None,
                }
            )
        return {"runs": runs, "unmatched": unmatched}

    def _read(self, name: str, finished: Finished) -> bytes:
        if not (file := self._work / name).is_file():
            raise Stopped(failed(f"the command did not write {name}", _tail(finished)))
        with file.open("rb") as stream:
            return stream.read(OUTPUT_LIMIT + 1)

    def _find_enclave(self, _: None) -> Entered | None:
        """After the timed runs. A server is still there to be looked at; a command has to run once more."""
        trial = self._trial
        if trial["enclave_check"] == "never":
            return None
        if self._server:
            return enclave_use.entered_by(descendants(), Tree())
        if trial["enclave_check"] == "if suspected" and not self._is_suspect():
            return None
        watch = enclave_use.EnclaveWatch(self._out)
        try:
            self._prepare_untimed_run(None)
            with watch.watching():
                self._step(
                    trial["measure"], "an untimed run, to see whether it enters an enclave", watch.environment
                )
        except Stopped:
            return "unknown" if (found := watch.entered()) == "none" else found
        return watch.entered()

    def _is_suspect(self) -> bool:
        trial = self._trial
        script = "\n".join(step["source"]["text"] for step in (*trial["setup"], trial["measure"]))
        if (key := f"{script}{trial['files']}{trial['build']}") not in self._suspects:
            self._suspects[key] = enclave_use.is_suspect(
                script, self._work, self._environment().get("PATH", "")
            )
        return self._suspects[key]

    def _take(self, name: str) -> bytes:
        """Removes the file, so that the next run cannot pass with this one's."""
        file = self._out / name
        if not file.exists():
            raise Failure(f"the command did not write {name}")
        content = file.read_bytes()
        file.unlink()
        return content

    def _located(self, text: str) -> str:
        for mark, value in self._endpoint.items():
            text = text.replace(mark, value)
        return text

    def _argv(self, step: Step) -> list[str]:
        return [
            _FOLDER_MARK.sub(lambda at: self._folders[at.group()], self._located(word))
            if "@" in word
            else word
            for word in step["argv"]
        ]

    def _environment(self, step: Step | None = None) -> dict[str, str]:
        given = {**self._trial["environment"], **(step.get("environment", {}) if step else {})}
        own = {name: self._located(value) for name, value in given.items()}
        endpoint = {mark.strip("@"): value for mark, value in self._endpoint.items()}
        return {**self._account, "SGXLAB_OUT": str(self._out), **endpoint, **own}

    def _announce(self, step: Step, role: str) -> None:
        if self._processes.show:
            text = step["source"]["text"] if "source" in step else shlex.join(step["argv"])
            first, _, rest = self._located(text).strip().partition("\n")
            self._show(f"--- {role}: {first[:200]}{' ...' * bool(rest)}\n".encode(errors="replace"))

    def _step(self, step: Step, role: str, extra: dict[str, str] | None = None) -> Finished:
        self._announce(step, role)
        environment = {**self._environment(step), **(extra or {})}
        is_measured = step is self._trial["measure"]
        script = self._trial["script"] if is_measured else None
        if "source" in step and step["source"]["notes_failures"]:
            failed_steps.forget(self._out)
        with _store_bypass_of(step):
            finished = self._processes.run(
                self._argv(step), self._work, environment, step["timeout"], script, step.get("linger")
            )
        if finished.status == _SKIP_STATUS and (self._out / SKIPPED).exists():
            cause, _, fix = self._take(SKIPPED).decode(errors="replace").partition("\0")
            raise Stopped({"status": "skipped", "cause": cause, "fix": fix})
        if problem := finished.problem or failed_steps.problem_of(step, finished.status or 0, self._out):
            timed_out = is_measured and finished.timed_out
            raise Stopped(failed(self._located(f"{role} {problem}"), _tail(finished), timed_out))
        return finished
