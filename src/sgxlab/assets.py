"""Finds the playbooks, templates and C sources, in a checkout or a wheel. Nothing is written beside them."""

from pathlib import Path

_PACKAGE = Path(__file__).resolve().parent
ROOT = _PACKAGE / "data" if (_PACKAGE / "data").is_dir() else _PACKAGE.parent.parent


def path(*parts: str) -> Path:
    return ROOT.joinpath(*parts)


def find_experiment(named: Path) -> Path:
    """A bare name such as `paging` means the shipped experiment, unless there is such a file here."""
    shipped = path("experiments", f"{named}.yml")
    return shipped if len(named.parts) == 1 and not named.is_file() and shipped.is_file() else named
