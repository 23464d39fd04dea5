"""Settings of the processor that make timings steadier."""

from __future__ import annotations

from ..changes import file_change
from ..facts import cpu_flags
from ..model import Json
from ..tree import Tree
from .base import Setting

_CPUS = "/sys/devices/system/cpu"
_SMT_CONTROL = f"{_CPUS}/smt/control"
# The two drivers' files mean opposite things.
_TURBO_FILES = {
    f"{_CPUS}/intel_pstate/no_turbo": {"on": "0", "off": "1"},
    f"{_CPUS}/cpufreq/boost": {"on": "1", "off": "0"},
}


def _read_smt(tree: Tree) -> str | None:
    return {"1": "on", "0": "off"}.get(tree.read(f"{_CPUS}/smt/active") or "")


def _change_smt(tree: Tree, state: str) -> list[Json]:
    return [file_change(tree, _SMT_CONTROL, state)]


def _smt_choices(tree: Tree) -> list[str]:
    """`forceoff` and `notsupported` refuse every write."""
    return ["on", "off"] if tree.read(_SMT_CONTROL) in ("on", "off") else []


def _turbo_file(tree: Tree) -> str | None:
    return next((file for file in _TURBO_FILES if tree.read(file) is not None), None)


def _read_turbo(tree: Tree) -> str | None:
    file = _turbo_file(tree)
    if file is None:
        # The firmware takes these flags away with turbo. A hypervisor never passes them on.
        flags = set(cpu_flags(tree))
        return "off" if flags and flags.isdisjoint(("ida", "cpb", "hypervisor")) else None
    return "on" if tree.read(file) == _TURBO_FILES[file]["on"] else "off"


def _change_turbo(tree: Tree, state: str) -> list[Json]:
    file = _turbo_file(tree) or ""
    return [file_change(tree, file, _TURBO_FILES[file][state])]


SMT = Setting("smt", _read_smt, _change_smt, _smt_choices)
TURBO = Setting("turbo", _read_turbo, _change_turbo, lambda tree: None if _turbo_file(tree) else [])
