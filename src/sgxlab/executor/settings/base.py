"""The shape of every host setting. Journal, read-back and restore are written once, for all of them."""

from __future__ import annotations

from typing import Callable, NamedTuple

from ..model import Json
from ..tree import Tree


class Setting(NamedTuple):
    name: str
    read: Callable[[Tree], str | None]
    """None where the host has no such control."""
    changes: Callable[[Tree, str], list[Json]]
    """What to change to reach a value."""
    choices: Callable[[Tree], list[str] | None] = lambda tree: None
    """The values that this host takes, if it takes fewer than an experiment may name."""
    drifts: bool = False
    """True if the system changes it by itself while no run holds it."""
    default: str | None = None
    """What a visit gives it unless the experiment names it. Without one, the host keeps its own value."""
