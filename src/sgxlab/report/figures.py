"""Chooses the figures that suit a group."""

from collections.abc import Mapping

from sgxlab.report import call_figure, default_figure
from sgxlab.report.canvas import Drawing, Look
from sgxlab.report.groups import Group


def figures_of(
    group: Group, looks: Mapping[str, Look], baseline: str, kind: str | None = None
) -> list[Drawing]:
    """Call it inside `canvas.style()`. A `kind` that cannot show the group gives way to bars."""
    shown = {name: look for name, look in looks.items() if name in group.platforms}
    parts = call_figure.parts(group) if kind in (None, "calls") else []
    drawings = [call_figure.draw(part, shown, baseline) for part in parts]
    return drawings or [default_figure.draw(group, shown, baseline)]
