"""What a controller can ask of a host. Each call is a short process; only a job's process stays."""

from __future__ import annotations

import contextlib
import json
import os
import select
import signal
import sys
import threading
import zipimport
from pathlib import Path

from . import disturbances, places, rendezvous, spool
from .durable import read_json
from .failures import Failure, from_os_error
from .frames import Frame, pieces
from .job_folder import JobFolder, job_folders, remove_exchange
from .lock import await_release, current_holder
from .model import Json
from .tools import SYSTEM_PATH

# Each ends just before a job goes on, or sleeps: only its beginning can disturb a trial.
_BRIEF = ("start", "collect", "await_hold", "await_release")
_REPLY_SECONDS = 1.0
_KILLED = {"state": "failed", "cause": "the executor was killed", "fix": "resume the run"}
_REBOOTED = {"state": "rebooted", "cause": "the host went down", "fix": "resume the run"}


class _Call:
    """Modules are imported as verbs need them, because compiling them takes seconds on an emulated host."""

    def __init__(self, archive: Path, request: Json) -> None:
        self._archive = archive
        self._request = request
        self._privileged: bool = request["privileged"]
        self._attachment = archive.parent / places.ATTACHMENT

    @property
    def _folder(self) -> JobFolder:
        return JobFolder(places.jobs(self._privileged) / str(self._request["job_id"]))

    def survey(self) -> Frame:
        from .survey import survey

        return Frame(survey(self._request["source_version"], self._privileged))

    def examine(self) -> Frame:
        from .evidence import collect

        return Frame(collect(thorough=True))

    def build(self) -> Frame:
        from .bundle import build

        return Frame({"bundle": build(self._attachment, self._request["source_version"])})

    def packages(self) -> Frame:
        from .packages import versions

        return Frame(versions(self._request["names"]))

    def lend(self) -> Frame:
        from .lending import lend

        return Frame(
            lend(self._request["name"], self._request["public_key"], self._archive, self._attachment)
        )

    def take_back(self) -> Frame:
        from .lending import take_back

        take_back(self._request["name"])
        return Frame({})

    def restore(self) -> Frame:
        from .recovery import restore

        return Frame(restore(self._privileged, self._archive.parent, self._request["discard"]))

    def replay(self) -> Frame:
        from .recovery import replay_journal

        return Frame({"undone": replay_journal()})

    def status(self) -> Frame:
        holder = current_holder(places.lock_file())
        jobs = [
            {**folder.describe(), "privileged": privileged}
            for privileged in (True, False)
            for folder in job_folders(privileged)
        ]
        return Frame({"holder": holder, "jobs": jobs, "unrestored": not holder and places.JOURNAL.exists()})

    def start(self) -> Frame:
        from .launch import launch

        launch(self._folder, self._request["job"], self._archive, self._attachment, self._privileged)
        return Frame({})

    def await_hold(self) -> Frame:
        from .hands_on import await_hold

        return Frame({"held": await_hold(self._folder.path)})

    def await_release(self) -> Frame:
        self._end_with_the_controller()
        await_release(places.lock_file(), self._request["seconds"])
        return Frame({})

    def cancel(self) -> Frame:
        connection = rendezvous.attach(self._folder.path)
        if connection:
            self._folder.note_cancelled()
            with connection, contextlib.suppress(ProcessLookupError):
                os.kill(read_json(self._folder.path / "pid.json"), signal.SIGTERM)
        if self._request.get("wait"):
            self._folder.await_end()
        return Frame({"ending": self._folder.ending()})

    def collect(self) -> Frame:
        """Sleeps until there is a visit to hand over, or until the job has ended and can be removed."""
        folder = self._folder
        if not folder.path.is_dir():
            return Frame({"ending": {"state": "finished"}}, [b""])
        self._end_with_the_controller()
        if self._request.get("stored"):
            spool.discard(folder.spool, self._request["stored"])
        folder.note_call(self._archive.parent)
        while True:
            # Attach first: a visit that ends after the look below must wake us.
            connection = rendezvous.attach(folder.path)
            with connection or contextlib.nullcontext():
                if connection is None:
                    folder.free_reserve()
                ready = spool.collectable(folder.spool, executor_alive=connection is not None)
                if ready:
                    header = {"visit": ready[0].stem, "rebooted": folder.outlived_its_boot()}
                    return Frame(header, [ready[0].read_bytes()])
                if connection is None:
                    return self._remove_job()
                rendezvous.sleep_until_woken(connection)

    def _end_with_the_controller(self) -> None:
        """Otherwise the job would take this call for a controller, and wait for it after the visit."""

        def watch() -> None:
            hangup = select.poll()
            hangup.register(sys.stdout, 0)
            hangup.poll()
            remove_exchange(self._archive.parent)
            os._exit(1)

        signal.signal(signal.SIGHUP, lambda *_: None)
        threading.Thread(target=watch, daemon=True).start()

    def _remove_job(self) -> Frame:
        from .launch import await_cleanup, is_shutting_down

        folder = self._folder
        await_cleanup(folder.path, self._privileged)
        ending = folder.ending() or _KILLED
        if (ending is _KILLED or ending["state"] == "cancelled") and (
            folder.outlived_its_boot() or is_shutting_down()
        ):
            ending = _REBOOTED
        reply = Frame({"ending": ending}, [folder.log.read_bytes() if folder.log.exists() else b""])
        folder.clear(self._archive.parent, keep_results=False)
        return reply


def _reply(archive: Path, request: Json) -> Frame:
    verb, since = request["verb"], disturbances.arrival(archive)
    disturbances.confess(places.lock_file(), verb, since)
    try:
        reply: Frame = getattr(_Call(archive, request), verb)()
    except OSError as error:
        raise from_os_error(error, places.jobs(request["privileged"])) from None
    finally:
        if verb not in _BRIEF:
            disturbances.confess(places.lock_file(), verb, since, _REPLY_SECONDS)
    return reply


def answer(archive: Path) -> None:
    """Reads the request from the archive that holds this code, and writes the reply beside it."""
    request = json.loads(zipimport.zipimporter(str(archive)).get_data("request.json"))
    if request["privileged"]:
        os.environ["PATH"] = SYSTEM_PATH
    try:
        reply = _reply(archive, request)
    except Failure as failure:
        reply = Frame({"failure": failure.cause, "fix": failure.fix})
    # The folder is private to the account that the controller logs in as, which must read what root wrote.
    try:
        with (archive.parent / places.REPLY).open("xb") as stream:
            os.fchmod(stream.fileno(), 0o644)
            stream.writelines(pieces(reply))
    except OSError as error:
        sys.exit(str(from_os_error(error, archive.parent)))
