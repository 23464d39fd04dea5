"""Assembles report/: the page, and the figures and tables beside it."""

import re
from dataclasses import dataclass
from pathlib import Path

from sgxlab.report import canvas, evidence, exports, latex, publishing, wording
from sgxlab.report.canvas import Drawing, Look
from sgxlab.report.figures import figures_of
from sgxlab.report.findings import findings
from sgxlab.report.groups import Group
from sgxlab.report.results import Results
from sgxlab.report.tables import NUMBER_HEADINGS, Table, tabulate
from sgxlab.store import RunDirectory


@dataclass(frozen=True)
class _Section:
    stem: str
    group: Group
    table: Table
    figures: dict[str, Drawing]
    """By file name."""


def write(run: RunDirectory, level: str | None) -> Path:
    results = Results.of(run, level)
    looks = canvas.looks([platform.name for platform in run.manifest.experiment.platforms])
    baseline = results.baseline
    with canvas.style():
        sections = [_section(n, group, looks, baseline) for n, group in enumerate(results.groups, 1)]
    files = {"summary.csv": exports.as_csv(results.rows).encode()}
    for section in sections:
        files |= {name: drawing.pdf for name, drawing in section.figures.items()}
        files[f"table-{section.stem}.csv"] = exports.as_csv(section.group.rows).encode()
        files[f"table-{section.stem}.tex"] = latex.of_table(section.table, baseline).encode()
    files["index.html"] = _render(results, sections, looks).encode()
    publishing.replace_files(run.path / "report", files)
    return run.path / "report" / "index.html"


def _section(number: int, group: Group, looks: dict[str, Look], baseline: str) -> _Section:
    stem = re.sub(r"[^a-z0-9]+", "-", f"{number} {group.title}".lower())[:60].strip("-")
    drawings = figures_of(group, looks, baseline)
    suffixes = [f"-{index}" for index, _ in enumerate(drawings, 1)] if len(drawings) > 1 else [""]
    names = [f"figure-{stem}{suffix}.pdf" for suffix in suffixes]
    return _Section(stem, group, tabulate(group), dict(zip(names, drawings, strict=True)))


def _render(results: Results, sections: list[_Section], looks: dict[str, Look]) -> str:
    return publishing.render(
        "index.html.j2",
        results=results,
        experiment=results.manifest.experiment,
        hosts=sorted({f"{visit.host} ({visit.machine})" for visit in results.visits}),
        findings=[(group, found) for group in results.groups if (found := findings(group))],
        sections=sections,
        headings=NUMBER_HEADINGS,
        looks=looks,
        wording=wording,
        **evidence.of(results),
    )
