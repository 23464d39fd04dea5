"""A run from start to end: survey the hosts, refuse what cannot be done, then let each host's loop work."""

import logging
import signal
import threading
from collections.abc import Callable, Mapping
from contextlib import ExitStack
from dataclasses import dataclass, replace
from itertools import zip_longest
from pathlib import Path

from sgxlab import workloads
from sgxlab.errors import BadInput, SgxlabError
from sgxlab.lab import emulated_host
from sgxlab.lab.boot import booted_into
from sgxlab.lab.inventory import Host, experiment_hosts
from sgxlab.lab.load_generator import borrowed
from sgxlab.lab.practice import running_practice_host
from sgxlab.planning.consent import require_consent
from sgxlab.planning.jobs import JobPlanner
from sgxlab.runner.equipment import generators_for, tools
from sgxlab.runner.host_loop import HostLoop
from sgxlab.runner.manifest import (
    decided_paging,
    new_folder,
    new_manifest,
    resumed_manifest,
    undecided,
    with_paging,
)
from sgxlab.runner.readiness import reach, refuse_leftover_boot
from sgxlab.spec.experiment import Case, Experiment
from sgxlab.spec.load import LoadedExperiment
from sgxlab.store import RunDirectory
from sgxlab.store.records import Manifest
from sgxlab.workloads.quick import MAX_VCPUS

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class RunOptions:
    inventory: str | None = None
    limit: str | None = None
    out: Path | None = None
    quick: bool = False
    allow_fallback: bool = False
    allow_reboot: bool = False
    allow_insecure: bool = False
    only: Callable[[Case], bool] | None = None
    """The cases to measure now. The others stay owed."""


@dataclass(frozen=True)
class RunOutcome:
    run: RunDirectory
    errors: list[SgxlabError]
    missing_trials: int
    interrupted: bool


def _is_practice(hosts: list[Host]) -> bool:
    if len({host.practice for host in hosts}) > 1:
        raise BadInput(
            "the inventory mixes the practice host with other machines, whose results must not share a run",
            "remove the practice host's line from the inventory, or choose with --limit",
        )
    return hosts[0].practice


def only_host(hosts: list[Host], what: str) -> Host:
    if len(hosts) > 1:
        raise BadInput(
            f"{what} holds for one host, but {len(hosts)} are selected",
            f"choose one, as in `--limit {hosts[0].name}`",
        )
    return hosts[0]


def as_it_runs(experiment: Experiment, quick: bool, practice: bool) -> Experiment:
    if practice:
        return workloads.quicken(experiment, emulated_host.CPUS)
    return workloads.quicken(experiment, MAX_VCPUS) if quick else experiment


def _with_every_mode(
    manifest: Manifest, loaded: LoadedExperiment, host: Host, options: RunOptions
) -> Manifest:
    experiment = manifest.experiment
    if undecided(experiment):
        # Imported here because advice is itself made of runs.
        from sgxlab.runner.advise_auto import with_advised_paging

        experiment = with_advised_paging(experiment, loaded.sources, host, options)
    for name, (mode, reason) in decided_paging(experiment).items():
        log.info("%s: `paging: auto` is %s. %s", name, mode, reason)
    return manifest.model_copy(update={"experiment": experiment})


def _run_loops(
    loops: list[HostLoop], run: RunDirectory, sources: Mapping[str, Path]
) -> tuple[list[SgxlabError], bool]:
    """The loops get threads of their own so that Ctrl-C, which goes to this one, never lands in the middle of one."""
    failures: list[Exception] = []
    # Not Thread.join, which takes a thread for ended once Ctrl-C has interrupted it.
    ended = {loop: threading.Event() for loop in loops}

    def work(loop: HostLoop) -> None:
        try:
            loop.run(run, sources)
        except Exception as failure:
            failures.append(failure)
        finally:
            ended[loop].set()

    # Polars installs a handler that restarts system calls, under which Ctrl-C would not end the wait below.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    interrupted = False
    try:
        for loop in loops:
            threading.Thread(target=work, args=[loop], daemon=True).start()
        for event in ended.values():
            event.wait()
    except KeyboardInterrupt:
        interrupted = True
        log.info(
            "Stopping, restoring the host and keeping the finished trials (Ctrl-C again leaves that to the host)"
        )
        for loop in loops:
            loop.cancel()
        for event in ended.values():
            event.wait()
    for failure in failures:
        if not isinstance(failure, SgxlabError):
            raise failure
    return [failure for failure in failures if isinstance(failure, SgxlabError)], interrupted


def _checked_loops(hosts: list[Host], manifest: Manifest, options: RunOptions) -> list[HostLoop]:
    experiment = manifest.experiment
    only = {case.key for case in experiment.cases if options.only(case)} if options.only else None
    loops = []
    for host in hosts:
        connection, survey = reach(host, experiment)
        planner = JobPlanner(
            manifest, host.name, survey, connection.privileged, host.practice, options.allow_insecure
        )
        loops.append(HostLoop(connection, planner, only))
    for loop in loops:
        loop.check()
    return loops


def _ready_loops(
    hosts: list[Host], manifest: Manifest, options: RunOptions, stack: ExitStack
) -> list[HostLoop]:
    common = manifest.experiment.platforms[0].host
    kernel, arguments = common.get("kernel"), common.get("kernel_args")
    # The practice host has no bootloader; planning records the omission.
    if (kernel or arguments) and not hosts[0].practice:
        # Before the reboot, refuse all that another kernel could not mend.
        _checked_loops(hosts, manifest.model_copy(update={"allow_fallback": True}), options)
        for host in hosts:
            stack.enter_context(booted_into(host, kernel, arguments, allow_reboot=options.allow_reboot))
    loops = _checked_loops(hosts, manifest, options)
    for loop in loops:
        if not (kernel or arguments):
            refuse_leftover_boot(loop.name, loop.description)
        loop.warn()
    return loops


def _equip(
    hosts: list[Host],
    loops: list[HostLoop],
    manifest: Manifest,
    cases: list[Case],
    sources: dict[str, Path],
    stack: ExitStack,
) -> None:
    """Adds the tools to `sources`."""
    found, lacking = tools(cases, manifest.allow_fallback)
    sources |= found
    for loop, generator in zip_longest(loops, generators_for(hosts, cases)[: len(loops)]):
        loop.equip(cases, generator, lacking)
        if generator:
            loop.use_generator(stack.enter_context(borrowed(generator, manifest.run_id, sources)))


def run_experiment(file: Path, options: RunOptions) -> RunOutcome:
    stored = RunDirectory.open(options.out) if options.out and RunDirectory.exists(options.out) else None
    loaded = workloads.load_experiment(file, seed=stored.manifest.seed if stored else None)
    return run_loaded(loaded, replace(options, out=options.out or new_folder(file)))


def run_loaded(loaded: LoadedExperiment, options: RunOptions) -> RunOutcome:
    """Into `options.out`."""
    assert options.out
    stored = RunDirectory.open(options.out) if RunDirectory.exists(options.out) else None
    if not options.allow_insecure:
        require_consent(loaded.experiment.platforms, {})
    hosts = experiment_hosts(options.inventory, options.limit)
    practice = _is_practice(hosts)
    if undecided(loaded.experiment):
        only_host(hosts, "the mode that `paging: auto` finds")
    decided = decided_paging(stored.manifest.experiment) if stored else {}
    experiment = with_paging(as_it_runs(loaded.experiment, options.quick, practice), decided)
    manifest = new_manifest(experiment, options.quick or practice, options.allow_fallback or practice)

    with ExitStack() as stack:
        if stored:
            stack.enter_context(stored.writer_lock())
            manifest = resumed_manifest(stored.manifest, manifest, stored.path)
        if practice:
            log.info("This is a practice run on an emulated host: its numbers say nothing about hardware")
            for host in hosts:
                stack.enter_context(running_practice_host(host.name))
        manifest = _with_every_mode(manifest, loaded, hosts[0], options)
        loops = _ready_loops(hosts, manifest, options, stack)
        sources = dict(loaded.sources)
        _equip(hosts, loops, manifest, list(filter(options.only, manifest.experiment.cases)), sources, stack)
        if stored:
            run = stored
            run.update_manifest(manifest)
        else:
            run = RunDirectory.create(options.out, manifest)
            stack.enter_context(run.writer_lock())
        log.info("%s %s", "Resuming" if stored else "Running into", run.path)
        errors, interrupted = _run_loops(loops, run, sources)
        return RunOutcome(run, errors, sum(loop.missing_trials(run) for loop in loops), interrupted)
