"""Finds the playbooks, templates and C sources, in a checkout or a wheel. Nothing is written beside them."""

from pathlib import Path

_PACKAGE = Path(__file__).resolve().parent
ROOT = _PACKAGE / "data" if (_PACKAGE / "data").is_dir() else _PACKAGE.parent.parent


def path(*parts: str) -> Path:
    return ROOT.joinpath(*parts)
