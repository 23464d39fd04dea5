"""Waits for the job of a hands-on guest to hand that guest over."""

from __future__ import annotations

import contextlib
import select
from pathlib import Path

from . import rendezvous
from .durable import read_json
from .model import Json

_LOOK_SECONDS = 0.5


def await_hold(folder: Path) -> Json | None:
    """What the job reports of its guest, or None if its visit ended first. It may poll: nothing is measured."""
    connection = rendezvous.attach(folder)
    if connection is None:
        return None
    with connection, contextlib.suppress(ConnectionError):
        # The job starts once a controller is asleep, and closes the connection when its visit ends.
        connection.sendall(b"w")
        while not select.select([connection], [], [], _LOOK_SECONDS)[0]:
            held: Json | None = read_json(folder / "held.json")
            if held:
                return held
    return None
