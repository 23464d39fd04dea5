"""Keeps one host in a run: when it is lost or taken, its rounds are freed, and it is asked for again."""

import logging
import threading
import time
from contextlib import suppress

from sgxlab.errors import SgxlabError
from sgxlab.lab.ansible import Unreachable
from sgxlab.lab.inventory import Host
from sgxlab.lab.practice import practice_disk, practice_host
from sgxlab.runner.admission import Admission, Admitted, HostHeld, boot_settings
from sgxlab.runner.host_loop import HostLoop, JobStopped
from sgxlab.runner.rounds import Rounds

log = logging.getLogger(__name__)

_FIRST_PAUSE, _LONGEST_PAUSE = 1.0, 60.0


class Attendance:
    def __init__(self, host: Host, loop: HostLoop, rounds: Rounds, admission: Admission, alone: bool) -> None:
        self.host = host
        self.loop = loop
        self.absence: SgxlabError | None = None
        """Why the host takes no part just now."""
        self.absent_since = 0.0
        self.stopping = threading.Event()
        self._rounds = rounds
        self._admission = admission
        self._alone = alone
        self._admitted: Admitted | None = None
        self._earlier_jobs: list[str] = []
        self._boot_id: str | None = None

    def admit(self, admitted: Admitted) -> None:
        with self._rounds.changed:
            self._earlier_jobs = self._rounds.join(admitted.standing, admitted.kind, admitted.own_jobs)
            self._admitted, self.absence = admitted, None
        self._boot_id = self._boot_id or admitted.standing.boot_id

    def note_absence(self, absence: SgxlabError) -> None:
        with self._rounds.changed:
            if type(absence) is not type(self.absence):
                self.absent_since = time.monotonic()
                log.info("warning: %s", absence.cause)
            self._admitted, self.absence = None, absence
            self._rounds.leave(self.host.name)

    def run(self) -> None:
        pause = _FIRST_PAUSE
        with suppress(JobStopped):
            while not self.stopping.is_set() or self._admitted:
                try:
                    if self._step():
                        return
                    pause = _FIRST_PAUSE
                except (Unreachable, HostHeld) as absence:
                    self.note_absence(absence)
                    self.stopping.wait(pause)
                    pause = min(2 * pause, _LONGEST_PAUSE)

    @property
    def waits_its_turn(self) -> bool:
        """A run that is under way does not give up because another got in between two of its jobs."""
        return self._admission.options.wait or self.loop.has_measured or not self._alone

    def _step(self) -> bool:
        """True once the host has nothing left to do."""
        if self._admitted is None:
            self._come_back()
        elif self._earlier_jobs:
            self.loop.collect_earlier(self._admitted, self._earlier_jobs)
            if self.stopping.is_set():
                return True
            self._come_back()
        else:
            self.loop.work(self._admitted)
            return True
        return False

    def _come_back(self) -> None:
        host, admission, was_absent = self.host, self._admission, self.absence is not None
        if host.practice:
            practice_host(host.name).start(practice_disk)
        admitted = admission.check(host, wait=self.waits_its_turn and isinstance(self.absence, HostHeld))
        rebooted = admitted.standing.boot_id != self._boot_id
        if any(boot_settings(admission.manifest.experiment)) and rebooted and not host.practice:
            if not admitted.own_jobs:
                raise SgxlabError(
                    f"{host.name} has rebooted, and so left the experiment's kernel and arguments",
                    "resume the run, which boots it into them again",
                )
        elif not admitted.own_jobs:
            admission.refuse_leftover_boot(admitted)
        self.admit(admission.equip(admitted))
        if was_absent:
            log.info("%s is back", host.name)
