"""Transparent huge pages. A size's own file overrides the top-level one unless it says `inherit`."""

from __future__ import annotations

from ..changes import file_change
from ..facts import THP_POLICY
from ..model import Json
from ..tree import Tree
from .base import Setting

_SIZES = "/sys/kernel/mm/transparent_hugepage/hugepages-*/enabled"


def _overrides(tree: Tree) -> dict[str, str]:
    """Each size whose policy is not the kernel's default, with that default."""
    defaults = {file: "inherit" if "-2048kB/" in file else "never" for file in tree.glob(_SIZES)}
    return {file: default for file, default in defaults.items() if tree.choice(file) != default}


def _read(tree: Tree) -> str | None:
    policy = tree.choice(THP_POLICY)
    exceptions = [f"{file.split('/')[-2]}: {tree.choice(file)}" for file in _overrides(tree)]
    return f"{policy} ({', '.join(exceptions)})" if exceptions else policy


def _changes(tree: Tree, policy: str) -> list[Json]:
    return [
        file_change(tree, file, value) for file, value in {THP_POLICY: policy, **_overrides(tree)}.items()
    ]


THP = Setting("thp", _read, _changes)
