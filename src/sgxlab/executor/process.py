"""Runs and times one workload process, sleeping in the kernel meanwhile."""

from __future__ import annotations

import contextlib
import ctypes
import os
import select
import signal
import subprocess
import time
from pathlib import Path
from typing import IO, NamedTuple

from .model import Script
from .spawning import Child, spawn

OUTPUT_LIMIT = 64 << 20
_PIPE_BYTES = 1 << 20
_PR_SET_PDEATHSIG = 1
_PR_SET_CHILD_SUBREAPER = 36


class Finished(NamedTuple):
    seconds: float
    stdout: bytes
    stderr: bytes
    problem: str
    """Empty if the process exited with status 0, in time and within the limit on output."""
    status: int | None = None
    cpu_seconds: float = 0.0


def descendants(of: int | None = None) -> list[int]:
    """Those that still run, by default of this process."""
    children: dict[int, list[int]] = {}
    for stat in Path("/proc").glob("[0-9]*/stat"):
        with contextlib.suppress(OSError, ValueError):
            state, parent, *rest = stat.read_bytes().rpartition(b")")[2].split()
            # A process whose first thread has ended looks dead while its others run.
            if state != b"Z" or int(rest[15]) > 1:
                children.setdefault(int(parent), []).append(int(stat.parent.name))
    found = [of or os.getpid()]
    for pid in found:
        found += children.get(pid, [])
    return found[1:]


def exit_problem(status: int) -> str:
    if status < 0:
        return f"was killed by signal {-status} ({signal.strsignal(-status)})"
    return f"exited with status {status}" if status else ""


class Processes:
    """Makes this process the parent of every orphan below it, so that even `setsid` children are found."""

    def __init__(self) -> None:
        libc = ctypes.CDLL(None)
        libc.prctl(_PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
        libc.prctl(_PR_SET_PDEATHSIG, int(signal.SIGTERM), 0, 0, 0)
        # SIGCHLD ends the wait at once. Polling for the exit would add its interval to every time.
        self._signals, signal_writer = os.pipe2(os.O_NONBLOCK | os.O_CLOEXEC)
        signal.signal(signal.SIGCHLD, lambda *_: None)
        signal.set_wakeup_fd(signal_writer, warn_on_full_buffer=False)

    def start(
        self, argv: list[str], folder: Path, environment: dict[str, str], output: int | IO[bytes]
    ) -> subprocess.Popen[bytes]:
        return subprocess.Popen(
            argv,
            cwd=folder,
            env=environment,
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
            start_new_session=True,
        )

    def run(
        self,
        argv: list[str],
        folder: Path,
        environment: dict[str, str],
        timeout: float,
        script: Script | None = None,
    ) -> Finished:
        (stdout, their_stdout), (stderr, their_stderr) = os.pipe(), os.pipe()
        outputs = {stdout: bytearray(), stderr: bytearray()}
        with contextlib.suppress(BlockingIOError):
            os.read(self._signals, 1 << 16)
        try:
            try:
                child = spawn(argv, script, folder, environment, [their_stdout, their_stderr])
            except (OSError, ValueError) as error:
                return Finished(0.0, b"", b"", f"could not be started: {error}")
            try:
                problem = self._wait(child, outputs, timeout)
                seconds = time.perf_counter() - child.started
            finally:
                child.kill()
            for descriptor in select.select(list(outputs), [], [], 0)[0]:
                outputs[descriptor] += os.read(descriptor, _PIPE_BYTES)
        finally:
            # Their ends stay open until now, so that only the exit wakes us, and not each pipe's end before it.
            for descriptor in (stdout, stderr, their_stdout, their_stderr):
                os.close(descriptor)
        printed = bytes(outputs[stdout]), bytes(outputs[stderr])
        return Finished(seconds, *printed, problem, child.status, child.cpu_seconds)

    def _wait(self, child: Child, outputs: dict[int, bytearray], timeout: float) -> str:
        watched, deadline = [self._signals, *outputs], child.started + timeout
        while True:
            ready, _, _ = select.select(watched, [], [], max(0.0, deadline - time.perf_counter()))
            if (status := child.poll()) is not None:
                return exit_problem(status)
            if time.perf_counter() >= deadline:
                return f"timed out after {timeout:g} s"
            for descriptor in ready:
                data = os.read(descriptor, 1 << 16)
                if descriptor in outputs:
                    outputs[descriptor] += data
            if sum(map(len, outputs.values())) > OUTPUT_LIMIT:
                return f"wrote more than {OUTPUT_LIMIT >> 20} MiB of output; send what is not needed to /dev/null"

    def kill_leftovers(self) -> None:
        while True:
            try:
                if os.waitpid(-1, os.WNOHANG)[0]:
                    continue
            except ChildProcessError:
                return
            for pid in descendants():
                with contextlib.suppress(ProcessLookupError):
                    os.kill(pid, signal.SIGKILL)
            os.wait()
