"""Assembles report/: the page, and the figures and tables beside it."""

import logging
import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from sgxlab.analysis.rows import Row
from sgxlab.report import exports
from sgxlab.report.explaining import account, counts, waterfall
from sgxlab.report.figures import canvas, choice, overview
from sgxlab.report.figures.canvas import Drawing, Look
from sgxlab.report.figures.distribution import has_enough_samples, oddness
from sgxlab.report.html import publishing
from sgxlab.report.html.for_papers import for_papers
from sgxlab.report.made import Maker
from sgxlab.report.model import evidence, wording
from sgxlab.report.model.alarms import alarms
from sgxlab.report.model.findings import Finding, findings, headline
from sgxlab.report.model.groups import Group
from sgxlab.report.model.results import Results
from sgxlab.report.model.tables import Table, stopping_note, tabulate
from sgxlab.report.model.warning_notes import condensed
from sgxlab.report.pivots import usual
from sgxlab.spec.experiment import Experiment
from sgxlab.spec.sections import FigureSection
from sgxlab.store import RunDirectory

log = logging.getLogger(__name__)

_MOST_OPEN_FINDINGS = 12
_LARGEST_FINDINGS = 6
_MOST_OPEN_SECTIONS = 8
_MOST_WITH_FIGURES = 24
_MOST_WITH_DISTRIBUTIONS = 12
_MOST_WATERFALLS = 4


@dataclass(frozen=True)
class _Section:
    stem: str
    group: Group
    table: Table
    findings: list[Finding]
    figures: dict[str, Drawing]
    """By file name."""
    lacks_figure: bool
    lacks_distribution: bool

    @property
    def largest(self) -> Finding | None:
        return next(iter(_largest(self.findings)), None)


def write_report(run: RunDirectory, baseline: str | None = None, listing: Experiment | None = None) -> Path:
    """Writes report/ in the run directory and returns its index.html. `listing` has other figures and tables."""
    maker = Maker(run, baseline)
    results, points = maker.analysed()
    looks = canvas.looks([platform.name for platform in run.manifest.experiment.platforms])
    found = findings(results.groups)
    condense = len(found) > _MOST_OPEN_FINDINGS
    alike = choice.alike_workloads(results.groups, len(results.groups) > _MOST_WITH_FIGURES)
    with canvas.style():
        sections = _sections(results, found, looks, {row for group in alike for row in group.rows})
        compared = [finding for finding in found if finding.ratio]
        drawings = [overview.draw(compared, looks, results.baseline)] if condense and compared else []
        drawings += [d for group in alike for d in choice.of_medians(group, looks, results.baseline, "bars")]
        explained = _explained(results)
        paper = for_papers(maker, listing or run.manifest.experiment)
    for failure in paper.failures:
        log.warning("%s", failure)
    overviews = _named("0-overview", drawings)
    files = {"summary.csv": exports.as_csv(results.rows).encode()} | paper.files
    files |= {name: drawing.pdf for name, drawing in overviews.items()}
    files |= {name: drawing.pdf for _, figures in explained for name, drawing in figures.items()}
    for section in sections:
        files |= {name: drawing.pdf for name, drawing in section.figures.items()}
        files[f"table-{section.stem}.csv"] = exports.as_csv(section.group.rows).encode()
        files[f"table-{section.stem}.tex"] = usual.as_table(points, section.group, section.stem).encode()
    files["index.html"] = publishing.render(
        "sgxlab.report.html",
        "index.html.j2",
        results=results,
        experiment=results.manifest.experiment,
        hosts=sorted({f"{visit.host} ({visit.machine})" for visit in results.visits}),
        rounds=_rounds(results),
        warnings=condensed(results.rows),
        alarms=alarms(results),
        findings=found,
        headline=headline(found),
        condense=condense,
        largest=_largest(found)[:_LARGEST_FINDINGS],
        overviews=overviews,
        paper=paper,
        explained=explained,
        step_evidence=counts.evidence,
        order_note=account.ORDER_NOTE,
        most_with_figures=_MOST_WITH_FIGURES,
        pairing=wording.pairing(row.ratio for row in results.rows),
        sections=sections,
        fold=len(sections) > _MOST_OPEN_SECTIONS,
        most_with_distributions=_MOST_WITH_DISTRIBUTIONS,
        stopping_note=stopping_note(results.manifest.experiment),
        looks=looks,
        wording=wording,
        **evidence.of(results),
    ).encode()
    publishing.replace_files(run.path / "report", files)
    return run.path / "report" / "index.html"


def _sections(
    results: Results, found: list[Finding], looks: Mapping[str, Look], in_overview: set[Row]
) -> list[_Section]:
    sampled = [group for group in results.groups if any(map(has_enough_samples, group.rows))]
    oddest = sorted(sampled, key=lambda group: oddness(group.rows), reverse=True)
    by_group: dict[int, list[Finding]] = {id(group): [] for group in results.groups}
    for finding in found:
        by_group[id(finding.group)].append(finding)
    apart = [group for group in results.groups if group.first not in in_overview]
    largest = sorted(apart, key=lambda group: -max((one.size for one in by_group[id(group)]), default=0))
    drawn, undrawn = (
        {id(group) for group in part} for part in (largest[:_MOST_WITH_FIGURES], largest[_MOST_WITH_FIGURES:])
    )
    too_even = {id(group) for group in oddest[_MOST_WITH_DISTRIBUTIONS:]}
    sections, baseline = [], results.baseline
    for number, group in enumerate(results.groups, 1):
        stem = re.sub(r"[^a-z0-9]+", "-", f"{number} {group.title}".lower())[:60].strip("-")
        drawings = []
        if id(group) in drawn:
            drawings += choice.of_medians(group, looks, baseline) + choice.of_load(
                group, results.groups, looks
            )
        drawings += [] if id(group) in too_even else choice.of_samples(group, looks)
        figures, own = _named(stem, drawings), by_group[id(group)]
        sections.append(
            _Section(stem, group, tabulate(group), own, figures, id(group) in undrawn, id(group) in too_even)
        )
    return sections


def _explained(results: Results) -> list[tuple[account.Account, dict[str, Drawing]]]:
    """In an ordinary run, a chain of one step says no more than its row."""
    found = account.of_main_metrics(account.accounts(results))
    if not results.manifest.experiment.ladders:
        found = [one for one in found if one.explanation.steps[1:]]
        found = sorted(
            found, key=lambda one: -abs(one.explanation.total.harm if one.explanation.total else 0)
        )[:_MOST_WATERFALLS]
    explained = []
    for number, one in enumerate(found, 1):
        figures = (
            [waterfall.draw([one], FigureSection())] if one.lines and number <= _MOST_WITH_FIGURES else []
        )
        drawings = [canvas.finish(figure, "Waterfall", waterfall.CAPTION) for figure in figures]
        explained.append((one, _named(f"0-waterfall-{number}", drawings)))
    return explained


def _named(stem: str, drawings: list[Drawing]) -> dict[str, Drawing]:
    return {f"figure-{stem}{f'-{n}' * (n > 1)}.pdf": drawing for n, drawing in enumerate(drawings, 1)}


def _largest(found: list[Finding]) -> list[Finding]:
    return sorted((finding for finding in found if finding.resolved), key=lambda finding: -finding.size)


def _rounds(results: Results) -> str:
    experiment = results.manifest.experiment
    counts = [len(row.medians) for row in results.rows if experiment.precision or experiment.stopped]
    return wording.span(counts or [experiment.rounds], "round" if experiment.side_by_side else "repetition")
