"""How long `--help` takes, from the start of the process to its end."""

import subprocess
import sys
import time
from collections.abc import Iterator
from pathlib import Path
from statistics import median

from sgxlab.cli.app import COMMANDS
from speed.target import Target

_MOST_SECONDS = 0.3
_REPEATS = 7


def _seconds(folder: Path, *arguments: str) -> float:
    command = [str(Path(sys.executable).with_name("sgxlab")), *arguments]
    times = []
    for _ in range(_REPEATS):
        started = time.perf_counter()
        subprocess.run(command, cwd=folder, check=True, stdout=subprocess.DEVNULL)
        times.append(time.perf_counter() - started)
    return median(times)


def _target(name: str, seconds: float) -> Target:
    detail = f"{seconds:.3f} s, median of {_REPEATS}"
    return Target(f"{name} / {_MOST_SECONDS} s", seconds / _MOST_SECONDS, 1, detail)


def targets(folder: Path) -> Iterator[Target]:
    yield _target("--help", _seconds(folder, "--help"))
    seconds, slowest = max((_seconds(folder, name, "--help"), name) for name in COMMANDS)
    yield _target(f"the slowest command's --help ({slowest})", seconds)
