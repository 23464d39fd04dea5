"""Finds the playbooks, templates and C sources, in a checkout or a wheel. Nothing is written beside them."""

import logging
from pathlib import Path

log = logging.getLogger(__name__)

_PACKAGE = Path(__file__).resolve().parent
ROOT = _PACKAGE / "data" if (_PACKAGE / "data").is_dir() else _PACKAGE.parent.parent


def path(*parts: str) -> Path:
    return ROOT.joinpath(*parts)


def find_experiment(named: Path) -> Path:
    """A bare name such as `paging` means the shipped experiment, unless there is such a file here."""
    shipped = path("experiments", f"{named}.yml")
    if len(named.parts) != 1 or named.is_file() or not shipped.is_file():
        return named
    copy = Path("experiments", shipped.name)
    if copy.is_file() and copy.read_bytes() != shipped.read_bytes():
        log.warning("warning: `%s` is the shipped experiment; for your own version, write %s", named, copy)
    return shipped
