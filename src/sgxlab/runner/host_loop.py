"""One host's part of a run: collect what earlier jobs left, send what is still owed, collect that."""

import getpass
import logging
import secrets
import socket
import threading
from collections.abc import Mapping, Set
from dataclasses import replace
from pathlib import Path

from sgxlab.analysis.precision import added_rounds
from sgxlab.analysis.summary import summarize
from sgxlab.errors import SgxlabError
from sgxlab.executor.lock import held_by
from sgxlab.executor.model import Json
from sgxlab.lab.connection import Connection
from sgxlab.lab.inventory import Host
from sgxlab.planning.jobs import JobPlanner
from sgxlab.planning.owed import OwedVisit, owed_visits
from sgxlab.runner.equipment import equip, require_bridge
from sgxlab.runner.ingest import store_visit
from sgxlab.runner.progress import Progress, outcome
from sgxlab.spec.experiment import AddedRounds, Case
from sgxlab.store import RunDirectory
from sgxlab.store.counting import counted_trials
from sgxlab.store.records import Visit

log = logging.getLogger(__name__)


def _added_rounds(run: RunDirectory, visits: list[Visit]) -> dict[str, AddedRounds]:
    if not run.manifest.experiment.precision:
        return {}
    rows = summarize(run.manifest, counted_trials(visits), run.read_samples)
    return added_rounds(run.manifest.experiment, rows, visits)


class HostLoop:
    def __init__(self, connection: Connection, planner: JobPlanner, only: Set[str] | None) -> None:
        self.name = connection.host.name
        self.description = planner.survey.description
        self._connection = connection
        self._survey = survey = planner.survey
        self._only = only
        self._planner = planner
        manifest = planner.manifest
        self._earlier_jobs = [job for job in survey.jobs if job.startswith(f"{manifest.run_id}-")]
        self._cancelled = threading.Event()
        self._job_id: str | None = None

    def check(self) -> None:
        """Refuses before anything has changed. The executor checks the host again once it holds the lock."""
        if self._survey.holder and not self._earlier_jobs:
            refusal = held_by(self._survey.holder)
            raise SgxlabError(f"{self.name}: {refusal.cause}", refusal.fix)
        try:
            self._planner.check()
        except SgxlabError as error:
            raise type(error)(f"{self.name}: {error.cause}", error.fix) from None

    def equip(self, cases: list[Case], generator: Host | None, lacking: dict[str, str]) -> None:
        manifest = self._planner.manifest
        if generator and any(platform.guest for platform in manifest.experiment.platforms):
            require_bridge(self.name, self._survey)
        survey = self._survey.model_copy(update={"lacking": lacking})
        survey = equip(
            self._connection, survey, manifest.experiment, cases, generator, manifest.allow_fallback
        )
        self._planner = replace(self._planner, survey=survey)

    def use_generator(self, route: Json) -> None:
        self._planner = replace(self._planner, generator=route)
        self._planner.check()

    def warn(self) -> None:
        for finding in self._planner.advice():
            log.info("warning: %s: %s\n  fix: %s", self.name, finding.cause, finding.fix)

    def missing_trials(self, run: RunDirectory) -> int:
        return sum(len(visit.cases) for visit in self._owed(run))

    def _owed(self, run: RunDirectory) -> list[OwedVisit]:
        counted = [visit for visit in run.counted_visits() if visit.host == self.name]
        added = _added_rounds(run, counted).get(self.name)
        return owed_visits(run.manifest.experiment, counted, self._survey.boot_id, added, self._only)

    def run(self, run: RunDirectory, sources: Mapping[str, Path]) -> None:
        for job_id in self._earlier_jobs:
            log.info("%s: collecting a job that an earlier command left", self.name)
            self._collect(run, job_id, None)
        sent = 0
        while (owed := self._next_job(run, sent)) and not self._cancelled.is_set():
            if self._send(run, sources, owed)["state"] == "cancelled":
                return
            sent = owed[-1].round

    def _next_job(self, run: RunDirectory, sent: int) -> list[OwedVisit]:
        """The planned rounds together, then each added one alone, since it depends on those before it."""
        owed = [visit for visit in self._owed(run) if visit.round > sent]
        return [visit for visit in owed if visit.round <= max(run.manifest.experiment.rounds, owed[0].round)]

    def _send(self, run: RunDirectory, sources: Mapping[str, Path], owed: list[OwedVisit]) -> dict[str, str]:
        holder = f"{getpass.getuser()}@{socket.gethostname()} ({run.manifest.experiment.title})"
        job = self._planner.job(owed, secrets.token_hex(3), holder)
        files = {f"files/{content}": source for content, source in sources.items()}
        self._connection.call("start", files, job_id=job["id"], job=job)
        ending = self._collect(run, job["id"], Progress(self.name, run.manifest.experiment, owed))
        if ending["state"] == "failed":
            raise SgxlabError(f"{self.name}: {ending['cause']}", ending["fix"])
        return ending

    def cancel(self) -> None:
        """Called from another thread. The loop goes on until the host has handed over its results."""
        self._cancelled.set()
        if self._job_id:
            self._connection.call("cancel", job_id=self._job_id)

    def _collect(self, run: RunDirectory, job_id: str, progress: Progress | None) -> dict[str, str]:
        self._job_id = job_id
        if self._cancelled.is_set():
            self.cancel()
        stored = None
        while True:
            if progress and not self._cancelled.is_set():
                progress.announce_next()
            reply = self._connection.call("collect", job_id=job_id, stored=stored)
            if "ending" in reply.header:
                break
            if visit := store_visit(run, reply.blobs[0]):
                if progress:
                    progress.finished(visit)
                else:
                    log.info("        round %d, %s: %s", visit.round, visit.platform, outcome(visit))
            stored = reply.header["visit"]
        self._job_id = None
        if reply.blobs[0]:
            run.log_path(f"{job_id}-executor.log").write_bytes(reply.blobs[0])
        return dict(reply.header["ending"])
