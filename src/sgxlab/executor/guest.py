"""Boots a guest from a throw-away overlay and connects to the trial runner in it. The journal removes both."""

from __future__ import annotations

import os
import pwd
import socket
import tarfile
from contextlib import contextmanager
from pathlib import Path
from typing import Iterator

from . import places
from .channel import Channel
from .failures import Failure
from .journal import Journal
from .model import GuestPlan, Job
from .sockets import short_address
from .tools import run, virsh

QEMU_USER = "libvirt-qemu"
_GUEST_USER = "sgxlab"


def _write_payload(file: Path, job: Job, job_folder: Path) -> None:
    """A tar archive that the guest reads as a disk."""
    with tarfile.open(file, "w") as payload:
        payload.add(job_folder / "executor.pyz", "executor.pyz")
        payload.add(job_folder / "files", "files")
        if job["bundle"]:
            payload.add(Path(job["bundle"]).resolve(), "bundle")


def _create(plan: GuestPlan, job: Job, job_folder: Path, journal: Journal) -> None:
    folder = Path(plan["folder"])
    journal.make({"kind": "folder", "path": str(folder)})
    qemu = pwd.getpwnam(QEMU_USER)
    run(
        "qemu-img", "create", "-f", "qcow2", "-F", "qcow2", "-b", plan["image"], str(folder / "overlay.qcow2")
    )
    _write_payload(folder / "payload.img", job, job_folder)
    definition = job_folder / "domain.xml"
    definition.write_text(plan["xml"], encoding="utf-8")
    os.chown(folder, qemu.pw_uid, qemu.pw_gid)
    journal.make({"kind": "guest", "name": plan["name"], "run_id": job["run_id"]})
    virsh("create", str(definition))


def console(plan: GuestPlan) -> bytes:
    try:
        return Path(plan["folder"], "console.log").read_bytes()[-(1 << 20) :]
    except OSError:
        return b""


@contextmanager
def trial_runner_in_guest(plan: GuestPlan, job: Job, job_folder: Path, journal: Journal) -> Iterator[Channel]:
    _create(plan, job, job_folder, journal)
    with socket.socket(socket.AF_UNIX) as connection:
        with short_address(Path(plan["folder"], "agent.sock")) as address:
            connection.connect(address)
        channel = Channel(connection, "the guest")
        try:
            channel.receive(plan["boot_timeout"])
        except Failure as failure:
            raise Failure(
                f"the guest did not boot: {failure.cause}", "see console.log in the visit's logs"
            ) from None
        payload = places.PAYLOAD_IN_GUEST
        bundle = str(payload / "bundle") if job["bundle"] else None
        channel.ask({"user": _GUEST_USER, "scratch": None, "files": str(payload / "files"), "bundle": bundle})
        yield channel
