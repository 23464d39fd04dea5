"""The figure for any workload: its medians, and beside them the change against the baseline."""

import textwrap
from collections import defaultdict
from collections.abc import Mapping

from sgxlab.analysis.rows import Row
from sgxlab.report import canvas, marks, wording
from sgxlab.report.canvas import Drawing, Look
from sgxlab.report.groups import Group

_MOST_BARS = 64


def draw(group: Group, looks: Mapping[str, Look], baseline: str) -> Drawing:
    cases: dict[tuple[str, str], list[Row]] = defaultdict(list)
    for row in group.rows:
        cases[row.case.key, row.runtime].append(row)
    categories = list(cases.values())[: max(1, _MOST_BARS // len(looks))]
    labels = [_wrapped(group.case_label(rows[0])) for rows in categories]
    slots = marks.slots(categories, looks)
    compared = any(slot.row.ratio for slot in slots)

    lines = max(len(looks), *(label.count("\n") + 1 for label in labels))
    height = 0.75 + len(categories) * (0.14 + 0.19 * lines)
    heading = f"{group.title}, {group.first.better} is better. {group.conditions}"
    figure = canvas.new_figure(height, heading, group.caveats, looks)
    panels = figure.subplots(1, 1 + compared, sharey=True, squeeze=False)[0]
    marks.medians(panels[0], slots, upright=False)
    panels[0].set_xlabel(wording.shortened(group.quantity, 50))
    if len(categories) == 1 and not labels[0]:
        names = [_wrapped(slot.row.platform.name) for slot in slots]
        panels[0].set_yticks([slot.position for slot in slots], names)
    else:
        panels[0].set_yticks(range(len(labels)), labels)
    panels[0].set_ylim(len(labels) - 0.5, -0.5)
    captions = [marks.CAPTION]
    if compared:
        marks.overheads(panels[1], slots, upright=False)
        panels[1].set_xlabel(marks.overhead_label(group.first, baseline))
        captions.append(marks.OVERHEAD_CAPTION)
    for panel in panels:
        panel.tick_params(length=0)
    if len(categories) < len(cases):
        captions.append(f"Only the first {len(categories)} of {len(cases):,} cases are drawn; see the table.")
    return canvas.finish(figure, group.title, " ".join(captions))


def _wrapped(label: str) -> str:
    return textwrap.fill(wording.shortened(label, 80), 42)
