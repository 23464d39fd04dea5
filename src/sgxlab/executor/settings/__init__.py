"""The host-wide settings, in the order in which they are applied."""

from __future__ import annotations

from ..failures import Failure
from ..journal import Journal
from ..tree import Tree
from .huge_pages import THP
from .paging import PAGING
from .processor import SMT, TURBO

SETTINGS = (SMT, PAGING, THP, TURBO)


def read_all(tree: Tree) -> dict[str, str]:
    """Leaves out those that the host does not have."""
    values = {setting.name: setting.read(tree) for setting in SETTINGS}
    return {name: value for name, value in values.items() if value is not None}


def differing(current: dict[str, str], wanted: dict[str, str]) -> list[str]:
    return [name for name, value in wanted.items() if current.get(name) != value]


def apply(tree: Tree, journal: Journal, wanted: dict[str, str]) -> None:
    for setting in SETTINGS:
        if setting.name not in wanted:
            continue
        value, current = wanted[setting.name], setting.read(tree)
        if current is None:
            raise Failure(f"this host cannot set {setting.name}")
        if current != value:
            for change in setting.changes(tree, value):
                journal.make(change)
            if setting.read(tree) != value:
                raise Failure(f"{setting.name} reads {setting.read(tree)} after it was set to {value}")
