"""Figures, tables and the HTML report."""

from pathlib import Path

from sgxlab.store import RunDirectory
from sgxlab.store.reproduction import Reproduction


def write_report(run: RunDirectory, baseline: str | None = None) -> Path:
    """Writes report/ in the run directory and returns its index.html."""
    from sgxlab.report.page import write  # Matplotlib is slow to import, and a summary does not need it.

    return write(run, baseline)


def write_paper_report(reproduction: Reproduction) -> Path:
    from sgxlab.report.paper_page import write
    from sgxlab.report.paper_results import PaperResults

    return write(PaperResults.of(reproduction))
