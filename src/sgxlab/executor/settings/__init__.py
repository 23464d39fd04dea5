"""The host-wide settings, in the order in which they are applied."""

from __future__ import annotations

from ..failures import Failure
from ..journal import Journal
from ..tree import Tree
from .base import Setting
from .huge_pages import THP
from .interrupts import IRQ_AFFINITY
from .l1tf import L1TF_FLUSH
from .numa_balancing import NUMA_BALANCING
from .nx_huge_pages import NX_HUGE_PAGES
from .paging import PAGING
from .power import CSTATES, GOVERNOR
from .processor import SMT, TURBO

# SMT decides which CPUs the others apply to, and a reload of KVM's module would reset the flush.
SETTINGS = (
    SMT,
    PAGING,
    L1TF_FLUSH,
    NX_HUGE_PAGES,
    THP,
    NUMA_BALANCING,
    GOVERNOR,
    TURBO,
    CSTATES,
    IRQ_AFFINITY,
)
DRIFTING = frozenset(setting.name for setting in SETTINGS if setting.drifts)
DEFAULTS = {setting.name: setting.default for setting in SETTINGS if setting.default}


def read_all(tree: Tree) -> dict[str, str]:
    """Leaves out those that the host does not have."""
    values = {setting.name: setting.read(tree) for setting in SETTINGS}
    return {name: value for name, value in values.items() if value is not None}


def limited_choices(tree: Tree) -> dict[str, list[str]]:
    choices = {setting.name: setting.choices(tree) for setting in SETTINGS}
    return {name: values for name, values in choices.items() if values is not None}


def differing(current: dict[str, str], wanted: dict[str, str]) -> list[str]:
    return [name for name, value in wanted.items() if current.get(name) != value]


def unmet_defaults(current: dict[str, str], named: dict[str, str]) -> dict[str, str]:
    return {
        name: value
        for name, value in DEFAULTS.items()
        if name not in named and current.get(name, value) != value
    }


def _set(setting: Setting, value: str, tree: Tree, journal: Journal) -> None:
    current = setting.read(tree)
    if current is None:
        raise Failure(f"this host cannot set {setting.name}")
    if current != value or setting.drifts:
        journal.make(*setting.changes(tree, value))
        if setting.read(tree) != value:
            raise Failure(f"{setting.name} reads {setting.read(tree)} after it was set to {value}")


def apply(
    tree: Tree, journal: Journal, wanted: dict[str, str], allow_fallback: bool = False
) -> dict[str, str]:
    """Returns the settings that were left out, each with why. A platform without its paging mode has no meaning."""
    omitted = {}
    for setting in SETTINGS:
        if setting.name in wanted:
            try:
                _set(setting, wanted[setting.name], tree, journal)
            except Failure as failure:
                if not allow_fallback or setting is PAGING:
                    raise
                omitted[setting.name] = failure.cause
    return omitted
