"""Runs the controller's own tools, and turns their failures into messages."""

import os
import subprocess
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path

from sgxlab.errors import SgxlabError


def tool_environment() -> dict[str, str]:
    """Ansible refuses to start in a locale that is not UTF-8."""
    return {"PATH": search_path(), "LC_ALL": "C.UTF-8"}


def search_path() -> str:
    """Ansible lies beside our interpreter; Debian keeps mke2fs and sfdisk off an ordinary user's PATH."""
    return os.pathsep.join(
        [str(Path(sys.executable).parent), os.environ.get("PATH", ""), "/usr/sbin", "/sbin"]
    )


def last_lines(text: str, count: int = 20) -> str:
    return "\n".join(text.strip().splitlines()[-count:])


def run(
    argv: Sequence[str | Path],
    purpose: str,
    *,
    env: Mapping[str, str] | None = None,
    cwd: Path | None = None,
    stdin: str = "",
    fix: str = "",
) -> str:
    try:
        done = subprocess.run(
            argv,
            env={**os.environ, **tool_environment(), **(env or {})},
            cwd=cwd,
            input=stdin,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            errors="replace",
        )
    except FileNotFoundError:
        raise SgxlabError(
            f"cannot {purpose}: {argv[0]} is not installed",
            "run `make setup`, or install the packages in host-setup/controller-packages.txt",
        ) from None
    if done.returncode != 0:
        raise SgxlabError(f"cannot {purpose}:\n{last_lines(done.stdout)}", fix)
    return done.stdout
