"""One append-only file for each visit, kept until the controller says that its own copy is durable."""

from __future__ import annotations

import os
from pathlib import Path

from .durable import sync_folder
from .frames import Frame, pieces

_OPEN, _DONE = ".open", ".done"


class Spool:
    def __init__(self, folder: Path, visit_id: str) -> None:
        self._file = folder / f"{visit_id}{_OPEN}"
        self._stream = self._file.open("xb")
        sync_folder(folder)

    def append(self, frame: Frame) -> None:
        self._stream.writelines(pieces(frame))
        self._stream.flush()
        os.fdatasync(self._stream.fileno())

    def close(self) -> None:
        self._stream.close()
        self._file.rename(self._file.with_suffix(_DONE))


def collectable(folder: Path, executor_alive: bool) -> list[Path]:
    """A visit that a dead executor left open still holds its finished trials."""
    suffixes = (_DONE,) if executor_alive else (_DONE, _OPEN)
    return sorted((file for file in folder.iterdir() if file.suffix in suffixes), key=os.path.getmtime)


def discard(folder: Path, visit_id: str) -> None:
    for file in folder.iterdir():
        if file.stem == visit_id:
            file.unlink()
