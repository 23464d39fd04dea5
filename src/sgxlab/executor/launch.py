"""Starts a job's process so that it outlives the connection that started it."""

from __future__ import annotations

import contextlib
import shlex
import subprocess
import sys
import time
from pathlib import Path

from .failures import Failure
from .tools import run

_START_SECONDS = 300


def _unit(folder: Path) -> str:
    return f"sgxlab-{folder.name}.service"


def _under_systemd(privileged: bool) -> bool:
    return privileged and Path("/run/systemd/system").is_dir()


def launch(folder: Path, privileged: bool) -> None:
    executor = [sys.executable, "-I", "-S", str(folder / "executor.pyz")]
    log = folder / "executor.log"
    if _under_systemd(privileged):
        properties = {
            "ExecStopPost": shlex.join([*executor, "restore"]),
            # Only the executor is asked to stop; it ends its workloads and restores the host itself.
            "KillMode": "mixed",
            "TimeoutStopSec": "600",
            "Delegate": "yes",
            "OOMPolicy": "continue",
            "TasksMax": "infinity",
            "StandardOutput": f"append:{log}",
        }
        options = [f"--property={name}={value}" for name, value in properties.items()]
        run("systemd-run", "--collect", f"--unit={_unit(folder)}", *options, *executor, "job", str(folder))
    else:
        with log.open("ab") as output:
            subprocess.Popen(
                [*executor, "job", str(folder)],
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                cwd="/",
                start_new_session=True,
            )
    deadline = time.monotonic() + _START_SECONDS
    while not (folder / "pid.json").exists():
        complaint = log.read_text(errors="replace") if log.exists() else ""
        if "Traceback" in complaint or time.monotonic() > deadline:
            raise Failure(f"the executor did not start: {complaint[-2000:]}")
        time.sleep(0.02)


def await_cleanup(folder: Path, privileged: bool) -> None:
    """Returns once the unit's ExecStopPost has replayed the journal."""
    if _under_systemd(privileged):
        # The unit is usually gone already, which systemctl calls an error.
        with contextlib.suppress(Failure):
            run("systemctl", "stop", _unit(folder), timeout=900)
