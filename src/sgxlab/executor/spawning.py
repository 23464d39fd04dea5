"""Starts a process with as little of Python as possible inside its measured time."""

from __future__ import annotations

import contextlib
import errno
import os
import signal
import time
from pathlib import Path

_IGNORED_BY_PYTHON = (signal.SIGPIPE, signal.SIGXFSZ)


class Child:
    def __init__(
        self, program: str, argv: list[str], environment: dict[str, str], outputs: tuple[int, int]
    ) -> None:
        actions: list[tuple[object, ...]] = [(os.POSIX_SPAWN_OPEN, 0, os.devnull, os.O_RDONLY, 0)]
        actions += [(os.POSIX_SPAWN_DUP2, outputs[0], 1), (os.POSIX_SPAWN_DUP2, outputs[1], 2)]
        self.status: int | None = None
        self.cpu_seconds = 0.0
        self.started = time.perf_counter()
        self._pid = os.posix_spawn(
            program, argv, environment, file_actions=actions, setsid=True, setsigdef=_IGNORED_BY_PYTHON
        )

    def poll(self, options: int = os.WNOHANG) -> int | None:
        """Its exit status, or minus the signal that killed it."""
        pid, status, usage = os.wait4(self._pid, options)
        if pid:
            self.status = -os.WTERMSIG(status) if os.WIFSIGNALED(status) else os.WEXITSTATUS(status)
            self.cpu_seconds = usage.ru_utime + usage.ru_stime
        return self.status

    def kill(self) -> None:
        if self.status is None:
            with contextlib.suppress(ProcessLookupError, ChildProcessError):
                os.killpg(self._pid, signal.SIGKILL)
                self.poll(0)


def _find(program: str, environment: dict[str, str]) -> str:
    if "/" in program:
        return program
    for folder in environment.get("PATH", os.defpath).split(":"):
        path = f"{folder or '.'}/{program}"
        if os.access(path, os.X_OK) and not os.path.isdir(path):  # noqa: PTH112
            return path
    raise FileNotFoundError(errno.ENOENT, os.strerror(errno.ENOENT), program)


def spawn(
    argv: list[str],
    without_shell: list[str] | None,
    folder: Path,
    environment: dict[str, str],
    outputs: tuple[int, int],
) -> Child:
    """What cannot start without the shell, such as a script with no `#!`, is left to the shell."""
    os.chdir(folder)
    try:
        if without_shell and not environment.keys() & {"BASH_ENV", f"BASH_FUNC_{without_shell[0]}%%"}:
            with contextlib.suppress(OSError):
                program = _find(without_shell[0], environment)
                return Child(program, without_shell, {**environment, "PWD": str(folder)}, outputs)
        return Child(_find(argv[0], environment), argv, environment, outputs)
    finally:
        os.chdir("/")
