"""Makes one host ready for a run: surveyed, checked and equipped. A host that was lost goes through it again."""

import logging
from collections.abc import Mapping
from dataclasses import dataclass, field, replace

from sgxlab.errors import BadInput, SgxlabError
from sgxlab.executor.lock import held_by
from sgxlab.executor.model import Json
from sgxlab.lab.connection import Connection
from sgxlab.lab.inventory import Host
from sgxlab.planning import kinds
from sgxlab.planning.jobs import JobPlanner
from sgxlab.planning.only import narrowed
from sgxlab.planning.owed import Standing, Trials
from sgxlab.planning.survey import Survey
from sgxlab.runner.equipment import equip, require_bridge
from sgxlab.runner.options import RunOptions
from sgxlab.runner.readiness import reach, refuse_leftover_boot
from sgxlab.spec.experiment import Experiment
from sgxlab.store.records import Manifest

log = logging.getLogger(__name__)


class HostHeld(SgxlabError):
    pass


@dataclass(frozen=True)
class Admitted:
    connection: Connection
    planner: JobPlanner
    kind: str
    standing: Standing
    own_jobs: list[str]
    """Those that this run has left on the host. While there are any, the survey may show their settings."""


def boot_settings(experiment: Experiment) -> tuple[str | None, str | None]:
    common = experiment.platforms[0].host
    return common.get("kernel"), common.get("kernel_args")


@dataclass(frozen=True)
class Admission:
    manifest: Manifest
    options: RunOptions
    involved: Trials
    """All that may be measured now."""
    measured_on: Mapping[str, Json] = field(default_factory=dict)
    """How the stored visits describe each host."""
    generators: Mapping[str, tuple[Host, Json]] = field(default_factory=dict)
    """Each host's load generator, and the route to it."""
    lacking: Mapping[str, str] = field(default_factory=dict)

    def check(self, host: Host, wait: bool) -> Admitted:
        """Refuses before anything has changed. The executor checks the host again once it holds the lock."""
        experiment = self.manifest.experiment
        while True:
            connection, survey = reach(host, experiment, narrowed(experiment, self.involved))
            own_jobs = [job for job in survey.jobs if job.startswith(f"{self.manifest.run_id}-")]
            if not survey.holder or own_jobs:
                break
            if not wait or self.options.seconds_left() == 0:
                refusal = held_by(survey.holder)
                fix = "give it more time with --until" if wait else refusal.fix
                raise HostHeld(f"{host.name}: {refusal.cause}", fix)
            log.info("%s is held by %s; waiting", host.name, survey.holder)
            connection.call("await_release", seconds=self.options.seconds_left())
        self._refuse_another_machine(host, survey)
        privileged = connection.privileged
        planner = JobPlanner(
            self.manifest, host.name, survey, privileged, host.practice, self.options.allow_insecure
        )
        planner = replace(planner, involved=self.involved)
        _check(planner)
        standing = Standing(host.name, survey.boot_id, kinds.state_of(survey, experiment, privileged))
        return Admitted(
            connection, planner, kinds.kind_of(survey, experiment, privileged), standing, own_jobs
        )

    def _refuse_another_machine(self, host: Host, survey: Survey) -> None:
        was, now = self.measured_on.get(host.name, {}).get("cpu"), survey.description.get("cpu")
        if was and was != now:
            raise BadInput(
                f"{host.name} is not the machine that this run measured: its CPU was {was}, and is {now}",
                "give it another name in the inventory, or choose another --out",
            )

    def warn(self, admitted: Admitted) -> None:
        name, survey = admitted.standing.host, admitted.planner.survey
        for finding in admitted.planner.advice():
            log.info("warning: %s: %s\n  fix: %s", name, finding.cause, finding.fix)
        if left := admitted.planner.uncontrolled():
            log.info("warning: %s: this run has no root, so %s", name, " and ".join(left))
        for folder in {survey.uncollected[job] for job in survey.uncollected.keys() - set(admitted.own_jobs)}:
            if folder:
                log.info(
                    "warning: %s holds results that were never collected\n  fix: resume their run with --out %s",
                    name,
                    folder,
                )

    def refuse_leftover_boot(self, admitted: Admitted) -> None:
        if not any(boot_settings(self.manifest.experiment)):
            refuse_leftover_boot(admitted.standing.host, admitted.planner.survey.description)

    def equip(self, admitted: Admitted) -> Admitted:
        host, survey = admitted.connection.host, admitted.planner.survey
        needed = narrowed(self.manifest.experiment, self.involved)
        generator, route = self.generators.get(host.name, (None, None))
        if generator and any(platform.guest for platform in needed.platforms):
            require_bridge(host.name, survey)
        survey = survey.model_copy(update={"lacking": dict(self.lacking)})
        survey = equip(admitted.connection, survey, needed, generator, self.manifest.allow_fallback)
        planner = replace(admitted.planner, survey=survey, generator=route)
        if generator:
            _check(planner)
        return replace(admitted, planner=planner)


def _check(planner: JobPlanner) -> None:
    try:
        planner.check()
    except SgxlabError as error:
        raise type(error)(f"{planner.host}: {error.cause}", error.fix) from None
