"""Interprets a trial, on a host or in a guest. It knows no workload by name."""

from __future__ import annotations

import os
import re
import shutil
import time
from pathlib import Path

from . import kernel_probes
from .failures import Failure
from .frames import Frame
from .model import Json, Step, Trial
from .process import OUTPUT_LIMIT, Finished, Processes

_TAIL_BYTES = 16 << 10


class TrialFailed(Exception):
    def __init__(self, reason: str, output: bytes = b"") -> None:
        super().__init__(reason)
        self.output = output


class TrialSkipped(Exception):
    pass


def _tail(finished: Finished) -> bytes:
    return finished.stdout[-_TAIL_BYTES:] + finished.stderr[-_TAIL_BYTES:]


def remove_tree(folder: Path) -> None:
    """Even if a workload left folders without write permission."""
    shutil.rmtree(folder, ignore_errors=True)
    if folder.exists():
        folder.chmod(0o700)
        for parent, names, _ in os.walk(folder):
            for inner in (Path(parent, name) for name in names):
                if not inner.is_symlink():
                    inner.chmod(0o700)
        shutil.rmtree(folder)


class TrialRunner:
    def __init__(self, processes: Processes, scratch: Path, files: Path, bundle: str) -> None:
        self._processes = processes
        self._files = files
        self._work = scratch / "work"
        self._out = scratch / "out"
        self._folders = {"@bundle": bundle, "@out": str(self._out)}

    def run(self, trial: Trial) -> Frame:
        """The blobs hold, for each measured run, its stdout, its stderr and its outputs; or a failure's output."""
        started = time.monotonic()
        header: Json = {"record": "trial", "outputs": trial["outputs"], "runs": [], "problem": ""}
        try:
            header["runs"], blobs = self._attempt(trial)
        except TrialFailed as failure:
            header["problem"], blobs = str(failure), [failure.output]
        except TrialSkipped as skipped:
            header["skipped"], blobs = str(skipped), []
        except Failure as failure:
            header["problem"], blobs = str(failure), [b""]
        except OSError as error:
            header["problem"], blobs = f"the trial's files could not be handled: {error}", [b""]
        finally:
            self._processes.kill_leftovers()
            remove_tree(self._work)
            remove_tree(self._out)
        return Frame({**header, "seconds": time.monotonic() - started}, blobs)

    def _attempt(self, trial: Trial) -> tuple[list[float], list[bytes]]:
        self._work.mkdir()
        self._out.mkdir()
        self._copy_files(trial["files"])
        try:
            for step in trial["setup"]:
                self._step(step, "setup")
            for _ in range(trial["warmup"]):
                self._step(trial["measure"], "the warm-up run", trial["skip_status"])
            return self._measure(trial)
        finally:
            for step in trial["teardown"]:
                self._step(step, "teardown")

    def _copy_files(self, files: dict[str, str]) -> None:
        for name, content in files.items():
            source, copy = self._files / content, self._work / name
            copy.parent.mkdir(parents=True, exist_ok=True)
            if source.is_dir():
                shutil.copytree(source, copy, dirs_exist_ok=True)
            else:
                shutil.copy(source, copy)
        if files:
            # Or the copies would be written back while the workload is timed.
            os.sync()

    def _measure(self, trial: Trial) -> tuple[list[float], list[bytes]]:
        seconds, blobs = [], []
        printed = 0
        for _ in range(trial["repeat"]):
            with kernel_probes.timing(trial["probes"], self._out):
                finished = self._step(trial["measure"], "the command", trial["skip_status"])
            for pattern in trial["require"]:
                streams = (finished.stdout, finished.stderr)
                if not any(
                    re.search(pattern, text.decode(errors="replace"), re.MULTILINE) for text in streams
                ):
                    raise TrialFailed(f"the output does not match {pattern}", _tail(finished))
            printed += len(finished.stdout) + len(finished.stderr)
            if printed > OUTPUT_LIMIT:
                raise TrialFailed(
                    f"the runs wrote more than {OUTPUT_LIMIT >> 20} MiB of output", _tail(finished)
                )
            seconds.append(finished.seconds)
            blobs += [finished.stdout, finished.stderr, *(self._take(name) for name in trial["outputs"])]
        return seconds, blobs

    def _take(self, name: str) -> bytes:
        """Removes the file, so that the next run cannot pass with this one's."""
        file = self._out / name
        if not file.exists():
            raise TrialFailed(f"the command did not write {name}")
        content = file.read_bytes()
        file.unlink()
        return content

    def _step(self, step: Step, role: str, skip_status: int | None = None) -> Finished:
        argv = [
            re.sub(r"^@(bundle|out)(?=/|$)", lambda at: self._folders[at.group()], word)
            for word in step["argv"]
        ]
        finished = self._processes.run(argv, self._work, step["timeout"])
        if skip_status and finished.status == skip_status:
            raise TrialSkipped(finished.stderr[-_TAIL_BYTES:].decode(errors="replace"))
        if finished.problem:
            raise TrialFailed(f"{role} {finished.problem}", _tail(finished))
        return finished
