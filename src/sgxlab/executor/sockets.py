"""Unix sockets at paths of any length."""

from __future__ import annotations

import os
from contextlib import contextmanager
from pathlib import Path
from typing import Iterator


@contextmanager
def short_address(file: Path) -> Iterator[str]:
    """An address holds at most 108 bytes, so this one goes through an open folder."""
    folder = os.open(file.parent, os.O_PATH)
    try:
        yield f"/proc/self/fd/{folder}/{file.name}"
    finally:
        os.close(folder)
