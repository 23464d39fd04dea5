"""Looks at the jobs on a host, ends them, and cleans up after them, without their run directory."""

import getpass
import socket
from dataclasses import dataclass

from sgxlab.errors import SgxlabError
from sgxlab.executor.model import Json
from sgxlab.lab.boot import restore_boot
from sgxlab.lab.connection import Connection
from sgxlab.lab.inventory import Host
from sgxlab.lab.practice import practice_host


def _me() -> str:
    return f"{getpass.getuser()}@{socket.gethostname()}"


def as_holder(purpose: str) -> str:
    return f"{_me()} ({purpose})"


def is_stopped_practice_host(host: Host) -> bool:
    return host.practice and practice_host(host.name).pid() is None


def status(host: Host) -> Json:
    """It needs no root."""
    if is_stopped_practice_host(host):
        return {"holder": None, "jobs": [], "unrestored": False}
    return Connection(host, privileged=False).call("status").header


def cancel(host: Host, *, anyones: bool) -> list[Json]:
    """Returns the jobs that it ended, once the host is restored."""
    found = status(host)
    running = [job for job in found["jobs"] if job["running"]]
    if found["holder"] and not running:
        raise SgxlabError(
            f"{host.name} is held by {found['holder']}, which this account cannot end", "ask its owner"
        )
    for job in running:
        if not anyones and not job["holder"].startswith(f"{_me()} ("):
            raise SgxlabError(
                f"{host.name} is held by {job['holder']}, which was not started from here",
                "ask its owner to end it, or add --force",
            )
        reply = Connection(host, job["privileged"]).call("cancel", job_id=job["id"], wait=True)
        if (ending := reply.header["ending"]) and ending["state"] == "failed":
            raise SgxlabError(f"{host.name}: {ending['cause']}", ending["fix"])
    return running


@dataclass(frozen=True)
class Restored:
    changes: int
    holder: str | None
    uncollected: list[Json]


def restore(host: Host, *, discard: bool) -> Restored:
    """Root is asked for only on a host where a run can have used it."""
    replies = [Connection(host, privileged=False).call("restore", discard=discard).header]
    changes = 0
    if replies[0]["provisioned"]:
        replies.append(Connection(host, privileged=True).call("restore", discard=discard).header)
        changes += not host.practice and restore_boot(host)
    changes += sum(reply["undone"] for reply in replies)
    return Restored(
        changes, replies[-1]["holder"], [job for reply in replies for job in reply["uncollected"]]
    )
