"""Runs and times one workload process, sleeping in the kernel meanwhile."""

from __future__ import annotations

import contextlib
import ctypes
import os
import resource
import select
import signal
import subprocess
import time
from pathlib import Path
from typing import IO, NamedTuple

OUTPUT_LIMIT = 64 << 20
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


def _cpu_seconds_of_the_ended() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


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

    def run(self, argv: list[str], folder: Path, environment: dict[str, str], timeout: float) -> Finished:
        used, started = _cpu_seconds_of_the_ended(), time.perf_counter()
        try:
            process = self.start(argv, folder, environment, subprocess.PIPE)
        except OSError as error:
            return Finished(0.0, b"", b"", f"could not be started: {error}")
        with process:
            assert process.stdout and process.stderr
            outputs = {process.stdout.fileno(): bytearray(), process.stderr.fileno(): bytearray()}
            try:
                problem = self._wait(process, outputs, started + timeout, timeout)
                seconds = time.perf_counter() - started
            finally:
                if process.poll() is None:
                    os.killpg(process.pid, signal.SIGKILL)
            for descriptor, output in outputs.items():
                os.set_blocking(descriptor, False)
                with contextlib.suppress(BlockingIOError):
                    output += os.read(descriptor, 1 << 20)
        stdout, stderr = outputs.values()
        used = _cpu_seconds_of_the_ended() - used
        return Finished(seconds, bytes(stdout), bytes(stderr), problem, process.returncode, used)

    def _wait(
        self, process: subprocess.Popen[bytes], outputs: dict[int, bytearray], deadline: float, timeout: float
    ) -> str:
        watched = [self._signals, *outputs]
        while True:
            ready, _, _ = select.select(watched, [], [], max(0.0, deadline - time.perf_counter()))
            if process.poll() is not None:
                return exit_problem(process.returncode)
            if time.perf_counter() >= deadline:
                return f"timed out after {timeout:g} s"
            for descriptor in ready:
                data = os.read(descriptor, 1 << 16)
                if not data:
                    watched.remove(descriptor)
                elif descriptor in outputs:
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
