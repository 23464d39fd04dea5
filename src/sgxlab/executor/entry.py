"""The roles in which the executor's archive is run."""

from __future__ import annotations

import json
import os
import sys
from pathlib import Path

from . import places


def _prefer_compiled(archive: Path) -> None:
    kept = places.compiled_executor(archive)
    if os.access(kept, os.R_OK):
        sys.modules["executor"].__path__.insert(0, f"{kept}/executor")


def main() -> None:
    archive, role, *arguments = sys.argv
    if role == "call":
        _prefer_compiled(Path(archive))
        from .calls import answer

        answer(Path(archive).absolute())
    elif role == "job":
        from .job import run_job

        run_job(Path(arguments[0]))
    elif role == "restore":
        from .recovery import replay_journal

        replay_journal()
    elif role == "evidence":
        from .evidence import collect

        print(json.dumps(collect(thorough=False)))
    elif role == "agent":
        from .agent import serve

        serve(0, 0)
    elif role == "load-agent":
        from .agent import serve

        serve(0, 1)
    elif role == "guest-agent":
        from .agent import serve_in_guest

        serve_in_guest()
    else:
        sys.exit(f"unknown role: {role}")
