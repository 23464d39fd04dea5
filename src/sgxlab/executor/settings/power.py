"""Frequency governor and idle states, on every online CPU."""

from __future__ import annotations

from typing import Iterable

from ..changes import file_change
from ..model import Json
from ..tree import Tree
from .base import Setting

_POLICIES = "/sys/devices/system/cpu/cpufreq/policy*"
# State 0 only polls, and must stay.
_IDLE_STATES = "/sys/devices/system/cpu/cpu[0-9]*/cpuidle/state[1-9]*/disable"
_DISABLED = {"on": "0", "off": "1"}


def _values(tree: Tree, pattern: str) -> dict[str, str]:
    """The files of an offline CPU cannot be read, and are left out."""
    values = {file: tree.read(file) for file in tree.glob(pattern)}
    return {file: value for file, value in values.items() if value}


def _distinct(values: Iterable[str]) -> str | None:
    return " and ".join(sorted(set(values))) or None


def _set_all(tree: Tree, pattern: str, value: str) -> list[Json]:
    return [file_change(tree, file, value) for file, old in _values(tree, pattern).items() if old != value]


def _governors(tree: Tree) -> list[str] | None:
    offers = [
        set(text.split()) for text in _values(tree, f"{_POLICIES}/scaling_available_governors").values()
    ]
    return sorted(set.intersection(*offers)) if offers else None


GOVERNOR = Setting(
    "governor",
    lambda tree: _distinct(_values(tree, f"{_POLICIES}/scaling_governor").values()),
    lambda tree, governor: _set_all(tree, f"{_POLICIES}/scaling_governor", governor),
    _governors,
)
CSTATES = Setting(
    "cstates",
    lambda tree: _distinct("on" if value == "0" else "off" for value in _values(tree, _IDLE_STATES).values()),
    lambda tree, state: _set_all(tree, _IDLE_STATES, _DISABLED[state]),
)
