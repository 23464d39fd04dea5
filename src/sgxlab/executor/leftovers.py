"""Removes what workloads leave behind."""

from __future__ import annotations

import contextlib
import os
import shutil
import signal
import time
from pathlib import Path

_KILLING_SECONDS = 10


def remove_tree(folder: Path) -> None:
    """Even if a workload left folders without write permission."""
    shutil.rmtree(folder, ignore_errors=True)
    if folder.is_symlink() or folder.is_file():
        folder.unlink()
    elif folder.exists():
        folder.chmod(0o700)
        for parent, names, _ in os.walk(folder):
            for inner in (Path(parent, name) for name in names):
                if not inner.is_symlink():
                    inner.chmod(0o700)
        shutil.rmtree(folder)


def _workloads_under(folder: Path) -> list[int]:
    mark = b"\0SGXLAB_OUT=" + bytes(folder) + b"/"
    found = []
    for environment in Path("/proc").glob("[0-9]*/environ"):
        with contextlib.suppress(OSError):
            if mark in b"\0" + environment.read_bytes():
                found.append(int(environment.parent.name))
    return found


def kill_workloads_under(folder: Path) -> None:
    """For when their trial runner was killed. Without root there is no cgroup, so their environment tells."""
    deadline = time.monotonic() + _KILLING_SECONDS
    while (found := _workloads_under(folder)) and time.monotonic() < deadline:
        for pid in found:
            with contextlib.suppress(ProcessLookupError, PermissionError):
                os.kill(pid, signal.SIGKILL)
        time.sleep(0.01)
