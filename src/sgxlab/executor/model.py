"""The plain JSON that the controller and the executor exchange."""

from __future__ import annotations

from typing import TypedDict


class Step(TypedDict):
    """One process. Words of `argv` that start with `@bundle` or `@out` get that folder's path instead."""

    argv: list[str]
    timeout: float


class Trial(TypedDict):
    """Runs in a fresh working directory: `setup`, `measure` for `warmup` + `repeat` times, `teardown`."""

    files: dict[str, str]
    """Name in the working directory -> content hash, under which the job carries the file or folder."""
    setup: list[Step]
    measure: Step
    warmup: int
    repeat: int
    require: list[str]
    """Patterns that the output of each measured run must match."""
    outputs: list[str]
    """Files that `measure` writes into `@out`, to be spooled."""
    teardown: list[Step]
