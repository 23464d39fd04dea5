"""What a controller can ask of a host. Each call is a short process; only a job's process stays."""

from __future__ import annotations

import contextlib
import json
import os
import shutil
import signal
import zipfile
import zipimport
from pathlib import Path

from . import places, rendezvous, spool
from .durable import read_json, write_json
from .failures import Failure
from .frames import Frame, pieces
from .launch import await_cleanup, launch
from .model import Json
from .tools import run

ATTACHMENT, REPLY = "attachment.tar", "reply"


class _Call:
    """Modules are imported as verbs need them, because compiling them takes seconds on an emulated host."""

    def __init__(self, archive: Path, request: Json) -> None:
        self._archive = archive
        self._request = request
        self._privileged: bool = request["privileged"]
        self._attachment = archive.parent / ATTACHMENT

    @property
    def _folder(self) -> Path:
        return places.jobs(self._privileged) / str(self._request["job_id"])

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
        from .job import restore

        return Frame({"undone": restore()})

    def start(self) -> Frame:
        folder = self._folder
        os.umask(0o022)
        (folder / "spool").mkdir(mode=0o700, parents=True)
        (folder / "files").mkdir()
        run("tar", "-xf", str(self._attachment), "-C", str(folder), "--no-same-owner", timeout=3600)
        self._attachment.unlink()
        # The request may hold the load generator's key, and the archive goes into guests.
        with zipfile.ZipFile(self._archive) as sent, zipfile.ZipFile(folder / "executor.pyz", "w") as kept:
            for name in set(sent.namelist()) - {"request.json"}:
                kept.writestr(name, sent.read(name))
        os.umask(0o077)
        write_json(folder / "job.json", self._request["job"])
        os.umask(0o022)
        launch(folder, self._privileged)
        return Frame({})

    def await_hold(self) -> Frame:
        from .hands_on import await_hold

        return Frame({"held": await_hold(self._folder)})

    def cancel(self) -> Frame:
        connection = rendezvous.attach(self._folder)
        if connection:
            with connection, contextlib.suppress(ProcessLookupError):
                os.kill(read_json(self._folder / "pid.json"), signal.SIGTERM)
        return Frame({})

    def collect(self) -> Frame:
        """Sleeps until there is a visit to hand over, or until the job has ended and can be removed."""
        folder = self._folder
        if not folder.is_dir():
            return Frame({"ending": {"state": "finished"}}, [b""])
        if self._request.get("stored"):
            spool.discard(folder / "spool", self._request["stored"])
        while True:
            # Attach first: a visit that ends after the look below must wake us.
            connection = rendezvous.attach(folder)
            with connection or contextlib.nullcontext():
                ready = spool.collectable(folder / "spool", executor_alive=connection is not None)
                if ready:
                    return Frame({"visit": ready[0].stem}, [ready[0].read_bytes()])
                if connection is None:
                    return self._remove_job()
                rendezvous.sleep_until_woken(connection)

    def _remove_job(self) -> Frame:
        folder = self._folder
        await_cleanup(folder, self._privileged)
        died = {
            "state": "failed",
            "cause": "the executor was killed",
            "fix": "run the same command to resume",
        }
        log = folder / "executor.log"
        reply = Frame(
            {"ending": read_json(folder / "ending.json") or died}, [log.read_bytes() if log.exists() else b""]
        )
        shutil.rmtree(folder, ignore_errors=True)
        return reply


def answer(archive: Path) -> None:
    """Reads the request from the archive that holds this code, and writes the reply beside it."""
    request = json.loads(zipimport.zipimporter(str(archive)).get_data("request.json"))
    try:
        reply = getattr(_Call(archive, request), request["verb"])()
    except Failure as failure:
        reply = Frame({"failure": failure.cause, "fix": failure.fix})
    except OSError as error:
        reply = Frame({"failure": str(error), "fix": ""})
    file = archive.parent / REPLY
    # The folder is private to the account that the controller logs in as, which must read what root wrote.
    with file.open("xb") as stream:
        stream.writelines(pieces(reply))
    file.chmod(0o644)
