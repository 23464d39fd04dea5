"""Assembles report/: the page, and the figures and tables beside it."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import jinja2

from sgxlab.errors import BadInput
from sgxlab.report import call_figure, canvas, default_figure, evidence, exports, wording
from sgxlab.report.canvas import Drawing, Look
from sgxlab.report.findings import findings
from sgxlab.report.groups import Group
from sgxlab.report.results import Results
from sgxlab.report.tables import NUMBER_HEADINGS, Table, tabulate
from sgxlab.store import RunDirectory

_OURS = ("figure-*.pdf", "table-*.tex", "table-*.csv")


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
        files[f"table-{section.stem}.tex"] = exports.as_latex(section.table, baseline).encode()
    files["index.html"] = _render(results, sections, looks).encode()
    _replace(run.path / "report", files)
    return run.path / "report" / "index.html"


def _section(number: int, group: Group, looks: dict[str, Look], baseline: str) -> _Section:
    stem = re.sub(r"[^a-z0-9]+", "-", f"{number} {group.title}".lower())[:60].strip("-")
    shown = {name: look for name, look in looks.items() if name in group.platforms}
    drawings = [call_figure.draw(part, shown, baseline) for part in call_figure.parts(group)]
    drawings = drawings or [default_figure.draw(group, shown, baseline)]
    suffixes = [f"-{index}" for index, _ in enumerate(drawings, 1)] if len(drawings) > 1 else [""]
    names = [f"figure-{stem}{suffix}.pdf" for suffix in suffixes]
    return _Section(stem, group, tabulate(group), dict(zip(names, drawings, strict=True)))


def _render(results: Results, sections: list[_Section], looks: dict[str, Look]) -> str:
    templates = jinja2.Environment(
        loader=jinja2.PackageLoader("sgxlab.report"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    return templates.get_template("index.html.j2").render(
        results=results,
        experiment=results.manifest.experiment,
        hosts=sorted({f"{visit.host} ({visit.machine})" for visit in results.visits}),
        findings=[(group, found) for group in results.groups if (found := findings(group))],
        sections=sections,
        headings=NUMBER_HEADINGS,
        looks=looks,
        wording=wording,
        **_evidence(results),
    )


def _evidence(results: Results) -> dict[str, Any]:
    visits = results.visits
    several_hosts = len({visit.host for visit in visits}) > 1
    placed = [(f"{v.platform} on {v.host}" if several_hosts else v.platform, v) for v in visits]
    return {
        "proofs": [
            (platform, evidence.conditions([visit for visit in visits if visit.platform == platform.name]))
            for platform in results.manifest.experiment.platforms
        ],
        "provenance": {
            "Machines and software": evidence.facts((place, v.provenance) for place, v in placed),
            "Host settings, as read back": evidence.facts((place, v.settings) for place, v in placed),
            "What the trials observed": evidence.facts(
                (place, {attempt.workload: attempt.observed})
                for place, visit in placed
                for attempt in visit.attempts
                if attempt.status == "ok"
            ),
        },
    }


def _replace(folder: Path, files: dict[str, bytes]) -> None:
    try:
        folder.mkdir(exist_ok=True)
        # A figure left from an earlier report would pass for a current one.
        for earlier in [path for pattern in _OURS for path in folder.glob(pattern)]:
            earlier.unlink()
        for name, content in files.items():
            (folder / name).write_bytes(content)
    except OSError as error:
        raise BadInput(
            f"cannot write the report to {folder}: {error.strerror}",
            "Copy the run to a folder that you can write to.",
        ) from error
