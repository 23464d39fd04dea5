"""One writer at a time has a run directory. The kernel drops the lock when its holder dies."""

import fcntl
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from sgxlab.errors import BadInput


@contextmanager
def sole_writer(folder: Path) -> Iterator[None]:
    try:
        lock = (folder / ".lock").open("a")
    except OSError as error:
        raise BadInput(f"cannot write to {folder}: {error.strerror}", "Check its owner.") from error
    with lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise BadInput(
                f"another sgxlab is writing to {folder}", "Wait for it to finish, or name another folder."
            ) from None
        yield
