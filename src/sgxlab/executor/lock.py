"""One run at a time holds a host. The kernel drops the lock when its holder dies."""

from __future__ import annotations

import fcntl
import os
import time
from contextlib import contextmanager
from pathlib import Path
from typing import Iterator

from .failures import Refusal

_PATIENCE_SECONDS = 1


def _open_shared(file: Path) -> int:
    # fs.protected_regular refuses O_CREAT on another account's file in a sticky folder, even to root.
    try:
        descriptor = os.open(file, os.O_RDWR | os.O_CREAT | os.O_EXCL)
    except FileExistsError:
        return os.open(file, os.O_RDWR | os.O_NOFOLLOW)
    os.fchmod(descriptor, 0o666)
    return descriptor


def held_by(holder: str) -> Refusal:
    return Refusal(f"the host is held by {holder}", "wait for that run to end")


def current_holder(file: Path) -> str | None:
    try:
        with file.open() as stream:
            try:
                fcntl.flock(stream, fcntl.LOCK_SH | fcntl.LOCK_NB)
            except BlockingIOError:
                return stream.read(500) or "another run"
    except FileNotFoundError:
        pass
    return None


@contextmanager
def host_lock(file: Path, holder: str) -> Iterator[None]:
    descriptor = _open_shared(file)
    try:
        # Someone who only asks who holds the lock takes it for an instant.
        deadline = time.monotonic() + _PATIENCE_SECONDS
        while True:
            try:
                fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
                break
            except BlockingIOError:
                if time.monotonic() > deadline:
                    raise held_by(current_holder(file) or "another run") from None
                time.sleep(0.05)
        os.ftruncate(descriptor, 0)
        os.write(descriptor, f"{holder} since {time.strftime('%Y-%m-%d %H:%M:%S %Z')}".encode())
        yield
    finally:
        os.close(descriptor)
