"""The detached process that holds the host and makes a job's visits."""

from __future__ import annotations

import contextlib
import os
import signal
import traceback
from pathlib import Path
from typing import Iterator

from . import places, settings
from .durable import read_json, write_json
from .failures import Cancelled, Failure, Refusal
from .journal import Journal
from .lock import host_lock
from .model import Job, Json
from .occupants import refuse_change_under, running_guests
from .rendezvous import Rendezvous
from .tree import Tree
from .visit import Visit

_STOP_SIGNALS = (signal.SIGTERM, signal.SIGINT, signal.SIGHUP)
_FAILURES_IN_A_ROW = 2


class _Cancellation:
    """A request to stop takes effect only where it is allowed, so it never cuts a restore short."""

    def __init__(self) -> None:
        self._requested = False
        self._allowed = False
        for number in _STOP_SIGNALS:
            signal.signal(number, lambda *_: self._request())

    def _request(self) -> None:
        self._requested = True
        if self._allowed:
            self._allowed = False
            raise Cancelled

    @contextlib.contextmanager
    def allowed(self) -> Iterator[None]:
        self._allowed = True
        try:
            if self._requested:
                self._request()
            yield
        finally:
            self._allowed = False


def _check_host(job: Job, tree: Tree, journal: Journal) -> None:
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


def _make_visits(job: Job, folder: Path, rendezvous: Rendezvous, cancellation: _Cancellation) -> None:
    tree = Tree()
    journal = Journal(places.JOURNAL, tree)
    _check_host(job, tree, journal)
    failures: dict[str, int] = {}
    attached = True
    for plan in job["visits"]:
        with cancellation.allowed():
            if attached:
                rendezvous.await_controller()
        visit = Visit(plan, job, folder, tree, journal)
        try:
            with cancellation.allowed():
                reason = visit.run()
        finally:
            try:
                if job["user"]:
                    journal.undo_all()
            finally:
                visit.publish()
        attached = rendezvous.wake_controllers()
        platform = plan["label"]["platform"]
        failures[platform] = failures.get(platform, 0) + 1 if reason else 0
        if failures[platform] == _FAILURES_IN_A_ROW:
            raise Refusal(f"{platform} failed {_FAILURES_IN_A_ROW} times in a row: {reason}")


def run_job(folder: Path) -> None:
    job: Job = read_json(folder / "job.json")
    cancellation = _Cancellation()
    rendezvous = Rendezvous(folder)
    write_json(folder / "pid.json", os.getpid())
    ending: Json = {"state": "finished"}
    try:
        with host_lock(places.lock_file(), job["holder"]):
            _make_visits(job, folder, rendezvous, cancellation)
    except Cancelled:
        ending = {"state": "cancelled"}
    except Failure as failure:
        ending = {"state": "failed", "cause": failure.cause, "fix": failure.fix}
    except Exception as error:
        traceback.print_exc()
        ending = {
            "state": "failed",
            "cause": f"the executor failed: {error}",
            "fix": "see executor.log in logs/",
        }
    write_json(folder / "ending.json", ending)


def restore() -> list[Json]:
    """Replays what a dead executor left in the journal, and returns it."""
    journal = Journal(places.JOURNAL, Tree())
    pending = journal.pending()
    if pending:
        with host_lock(places.lock_file(), "sgxlab restore"):
            journal.undo_all()
    return pending
