"""What goes into an output parser, and what comes out."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray


@dataclass(frozen=True)
class Execution:
    """One timed run of a trial's measured command, which exited with status 0."""

    seconds: float
    stdout: bytes
    stderr: bytes
    outputs: dict[str, bytes] = field(default_factory=dict)
    startup: float | None = None
    """The seconds of the empty run that followed it."""
    busy_cpus: float = 0.0
    """Its CPU time over its duration."""
    cpus: int = 0
    """That a server's client could use."""


@dataclass(frozen=True)
class Measurement:
    runtime: str
    samples: dict[str, NDArray[np.float64]]
    """By the name of a metric of the case."""
    observed: dict[str, Any] = field(default_factory=dict)


class UnusableOutput(Exception):
    """The output does not hold what the trial should have measured; the trial fails with this reason."""
