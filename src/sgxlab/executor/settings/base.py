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
