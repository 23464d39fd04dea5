"""The process that runs trials for the executor: its child on the host, or a service in the guest."""

from __future__ import annotations

import hashlib
import json
import os
import pwd
import signal
import sys
import tempfile
import time
from pathlib import Path

from . import facts
from .frames import BrokenFrame, Frame, decode, encode
from .model import Json
from .process import Processes
from .tree import Tree
from .trial import TrialRunner, remove_tree

CHANNEL_NAME = "sgxlab.agent"
_WORKLOAD_PATH = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"


def _become(user: str) -> dict[str, str]:
    """Returns the workloads' environment, which is the same on host and guest."""
    account = pwd.getpwnam(user)
    os.initgroups(user, account.pw_gid)
    os.setgid(account.pw_gid)
    os.setuid(account.pw_uid)
    return {"PATH": _WORKLOAD_PATH, "HOME": account.pw_dir, "USER": user, "LANG": "C.UTF-8"}


def _hash_bundle(bundle: Path) -> dict[str, str]:
    names = json.loads((bundle / "bundle.json").read_bytes())["files"]
    return {name: hashlib.sha256((bundle / name).read_bytes()).hexdigest() for name in names}


def _observe(bundle: str | None) -> Json:
    tree = Tree()
    return {
        "machine": {**facts.describe(tree), "allowed_cpus": sorted(os.sched_getaffinity(0))},
        "bundle": _hash_bundle(Path(bundle)) if bundle else {},
    }


def serve(incoming: int, outgoing: int) -> None:
    """The first frame says where things are; each later one asks for an observation or a trial."""

    def receive() -> Json:
        return decode(lambda count: os.read(incoming, count)).header

    def send(frame: Frame) -> None:
        data = memoryview(encode(frame))
        while data:
            data = data[os.write(outgoing, data) :]

    signal.signal(signal.SIGTERM, lambda *_: sys.exit(1))
    setup = receive()
    environment = _become(setup["user"]) if setup["user"] else dict(os.environ)
    scratch = Path(tempfile.mkdtemp(prefix="visit-", dir=setup["scratch"] or environment["HOME"]))
    runner = TrialRunner(Processes(environment), scratch, Path(setup["files"]), setup["bundle"] or "")
    try:
        send(Frame({}))
        while True:
            request = receive()
            send(runner.run(request["trial"]) if "trial" in request else Frame(_observe(setup["bundle"])))
    except BrokenFrame:
        return
    finally:
        remove_tree(scratch)


def serve_in_guest() -> None:
    while True:
        for name in Path("/sys/class/virtio-ports").glob("*/name"):
            if name.read_text().strip() == CHANNEL_NAME:
                channel = os.open(f"/dev/{name.parent.name}", os.O_RDWR)
                # A write blocks until the host has connected; a read would report the end of the stream.
                os.write(channel, encode(Frame({})))
                serve(channel, channel)
                return
        time.sleep(0.1)
