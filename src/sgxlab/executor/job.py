"""The detached process that holds the host and makes a job's visits."""

from __future__ import annotations

import gc
import os
import time
import traceback
from collections import deque
from contextlib import ExitStack, closing
from pathlib import Path

from . import places, settings, upgrades
from .cancellation import Cancellation
from .disturbances import Disturbances
from .durable import read_json, write_json
from .failures import Cancelled, Failure, Refusal, SurveyOutdated, from_os_error
from .job_folder import JobFolder
from .journal import Journal
from .lock import host_lock
from .model import Job, Json, VisitPlan, epc_of_guests
from .occupants import refuse_change_under, running_guests
from .rendezvous import Rendezvous
from .streaks import Streaks
from .tree import Tree
from .visit import Surroundings, Visit

_SECONDS_TO_STOP, _SECONDS_TO_RESTORE = 2, 60
_SECONDS_TO_FREE_A_GIB = 1


def _seconds_to_give_back(job: Job) -> int:
    changes = any(plan["settings"] or plan["guest"] or plan["company"] for plan in job["visits"])
    winds_down = any(trial["teardown"] or trial["service"] for trial in job["trials"].values())
    freeing = _SECONDS_TO_FREE_A_GIB * max(map(epc_of_guests, job["visits"]), default=0) >> 30
    return _SECONDS_TO_RESTORE + freeing if changes or winds_down else _SECONDS_TO_STOP


def _may_use_apt(job: Job) -> bool:
    """A workload with root may install a package, and so may whoever works beside a hands-on guest."""
    return any(trial["root"] for trial in job["trials"].values()) or any(
        plan["hold"] for plan in job["visits"]
    )


def _check_host(job: Job, tree: Tree, journal: Journal) -> None:
    if job["boot_id"] != tree.boot_id():
        raise SurveyOutdated("the host has rebooted since it was surveyed", "run the same command again")
    if job["user"]:
        journal.undo_all()
    elif journal.pending():
        raise Refusal(
            "an earlier run left the host's settings changed", "run `sgxlab restore` with its inventory"
        )
    current = settings.read_all(tree)
    to_change = sorted(
        {name for visit in job["visits"] for name in settings.differing(current, visit["settings"])}
    )
    if to_change:
        refuse_change_under(running_guests(tree), to_change)


class _Visits:
    def __init__(self, around: Surroundings, rendezvous: Rendezvous, cancellation: Cancellation) -> None:
        self._around = around
        self._rendezvous = rendezvous
        self._cancellation = cancellation
        self._attached = True
        """Whether a controller is expected to call for the last visit."""
        self._changes_for_the_job = len(around.journal.pending())

    def make_all(self) -> None:
        plans = deque(self._around.job["visits"])
        for done in range(len(plans)):
            plan, part = plans.popleft(), 1
            if self._given_up(plan):
                if all(self._given_up(later) or not later["trials"] for later in plans):
                    raise Refusal(
                        f"every trial that is left keeps failing: {self._given_up(plan)}",
                        "mend that, and resume the run",
                    )
                continue
            label = plan["label"]
            self._around.folder.note(done=done, round=label["round"], platform=label["platform"])
            while rest := self._make(plan, part):
                plan, part = {**plan, "trials": rest}, part + 1

    def _given_up(self, plan: VisitPlan) -> str:
        reasons = [self._around.streaks.given_up(plan["label"]["platform"], key) for key in plan["trials"]]
        return reasons[0] if reasons and all(reasons) else ""

    def _await_collection(self) -> None:
        if self._attached:
            self._rendezvous.await_controller()
            self._attached = False

    def _make(self, plan: VisitPlan, part: int) -> list[str]:
        """Returns the trials that need a fresh visit, because one before them took down their trial runner."""
        visit = Visit(plan, part, self._around)
        try:
            with self._cancellation.allowed():
                problem = visit.run(self._await_collection)
        finally:
            try:
                if self._around.job["user"]:
                    self._around.journal.undo_all(but_first=self._changes_for_the_job)
            finally:
                visit.publish()
        self._attached |= self._rendezvous.wake_controllers()
        self._around.streaks.note_visit(plan["label"]["platform"], problem)
        return visit.rest


def _hold_and_visit(job: Job, folder: JobFolder, rendezvous: Rendezvous, cancellation: Cancellation) -> None:
    tree, lock = Tree(), places.lock_file()
    journal = Journal(places.JOURNAL, tree)
    if job["until"] is not None:
        cancellation.after(job["until"] - time.time() - _seconds_to_give_back(job))
    with host_lock(lock, job["holder"]), closing(Disturbances(lock)) as disturbances, ExitStack() as stack:
        _check_host(job, tree, journal)
        if job["user"]:
            stack.callback(journal.undo_all)
            with cancellation.allowed():
                stack.enter_context(upgrades.kept_away(tree, journal, by_hand_too=not _may_use_apt(job)))
        around = Surroundings(job, folder, tree, journal, disturbances, Streaks())
        _Visits(around, rendezvous, cancellation).make_all()


def _failed(failure: Failure) -> Json:
    return {"state": failure.state, "cause": failure.cause, "fix": failure.fix}


def run_job(path: Path) -> None:
    folder = JobFolder(path)
    job: Job = read_json(path / "job.json")
    gc.freeze()  # Or each collection would walk through all of the job's trials.
    cancellation = Cancellation()
    rendezvous = Rendezvous(path)
    ending: Json = {"state": "finished"}
    with folder.in_use():
        write_json(path / "pid.json", os.getpid())
        try:
            _hold_and_visit(job, folder, rendezvous, cancellation)
        except Cancelled as cancelled:
            ending = {"state": cancelled.state}
        except Failure as failure:
            ending = _failed(failure)
        except OSError as error:
            ending = _failed(from_os_error(error, path))
        except Exception as error:
            traceback.print_exc()
            ending = _failed(Failure(f"the executor failed: {error}", "see executor.log in logs/"))
        folder.end(ending)
