"""Which of a workload's packages a machine has."""

from __future__ import annotations

import shutil
import subprocess
from typing import Iterable

from .tools import SYSTEM_PATH

_FORMAT = "--showformat=${db:Status-Status}\t${Package}\t${Version}\t${Provides}\n"


def versions(names: Iterable[str]) -> dict[str, str | None]:
    """None for one that is missing. A machine without dpkg cannot tell, and lists none."""
    names = list(names)
    query = shutil.which("dpkg-query", path=SYSTEM_PATH)
    if not names or not query:
        return {}
    listing = subprocess.run([query, "--show", _FORMAT], capture_output=True, text=True).stdout
    installed = {}
    for status, name, version, provides in (line.split("\t") for line in listing.splitlines()):
        if status == "installed":
            installed[name] = version
            for virtual in filter(None, provides.split(", ")):
                installed.setdefault(virtual.split()[0], f"{name} {version}")
    return {name: installed.get(name) for name in names}
