"""Bars of medians and intervals of overheads, upright or lying."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.ticker import FuncFormatter, MaxNLocator

from sgxlab.analysis.rows import Row
from sgxlab.report.canvas import INK, Look
from sgxlab.report.wording import shortened

CAPTION = "Bars are medians of the rounds' medians, and dots are single rounds."
OVERHEAD_CAPTION = "Changes are paired by round, with 95% intervals."


@dataclass(frozen=True)
class Slot:
    """Where a row goes along the axis of categories."""

    row: Row
    position: float
    width: float
    look: Look


def slots(categories: Sequence[Sequence[Row]], looks: Mapping[str, Look]) -> list[Slot]:
    """A platform keeps its place in every category, so a missing row leaves a gap."""
    platforms = list(looks)
    width = 0.78 / len(platforms)
    return [
        Slot(row, index + (place - (len(platforms) - 1) / 2) * width, width, looks[row.platform.name])
        for index, rows in enumerate(categories)
        for row in rows
        for place in [platforms.index(row.platform.name)]
    ]


def medians(axes: Axes, slots: list[Slot], upright: bool) -> None:
    (axes.bar if upright else axes.barh)(
        [slot.position for slot in slots],
        [slot.row.median for slot in slots],
        [slot.width * 0.9 for slot in slots],
        color=[slot.look.colour for slot in slots],
        hatch=[slot.look.hatch for slot in slots],
    )
    positions = [slot.position for slot in slots for _ in slot.row.medians]
    values = [median for slot in slots for median in slot.row.medians.values()]
    axes.plot(*_oriented(positions, values, upright), "o", color=INK, markersize=2, alpha=0.55, mew=0)
    number_axis(axes.yaxis if upright else axes.xaxis)


def overheads(axes: Axes, slots: list[Slot], upright: bool) -> None:
    (axes.axhline if upright else axes.axvline)(0, color="#7b8794", linewidth=0.9)
    for look in dict.fromkeys(slot.look for slot in slots):
        ratios = [(s.position, s.row.ratio) for s in slots if s.look == look and s.row.ratio]
        spans = [(at, r.low, r.high) for at, r in ratios if r.low is not None and r.high is not None]
        (axes.vlines if upright else axes.hlines)(
            [at for at, _, _ in spans],
            [_percent(low) for _, low, _ in spans],
            [_percent(high) for _, _, high in spans],
            color=look.colour,
            linewidth=1.6,
        )
        points = _oriented([at for at, _ in ratios], [_percent(r.value) for _, r in ratios], upright)
        axes.plot(*points, linestyle="", marker=look.marker, color=look.colour, markersize=4.5)
    number_axis(axes.yaxis if upright else axes.xaxis)


def number_axis(axis: Axis) -> None:
    axis.set_major_locator(MaxNLocator(5, steps=[1, 2, 2.5, 5, 10]))
    axis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:,.10g}".replace("-", "\N{MINUS SIGN}")))
    axis.grid(True)


def overhead_label(row: Row, baseline: str) -> str:
    return f"{'overhead' if row.better == 'lower' else 'change'} against {shortened(baseline, 30)} (%)"


def _percent(ratio: float) -> float:
    return (ratio - 1) * 100


def _oriented(positions: list[float], values: list[float], upright: bool) -> tuple[list[float], list[float]]:
    return (positions, values) if upright else (values, positions)
