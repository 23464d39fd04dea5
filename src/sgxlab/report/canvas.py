"""The look that all figures share, and saving one for both the page and a paper."""

import io
import re
import textwrap
import warnings
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import matplotlib
from matplotlib.figure import Figure
from matplotlib.patches import Patch

from sgxlab.report.wording import printable, shortened

INK = "#1f2933"
WIDTH = 10.0
# Okabe and Ito's palette, which stays distinct under every common colour blindness.
_COLOURS = ("#7b8794", "#0072b2", "#56b4e9", "#e69f00", "#009e73", "#cc79a7", "#d55e00", "#f0e442")
_HATCHES = ("", "////", "....", "xxxx")
_MARKERS = "osD^v"
_STYLE: dict[Any, Any] = {
    "text.parse_math": False,
    "text.color": INK,
    "font.size": 9,
    "svg.fonttype": "none",
    "svg.hashsalt": "sgxlab",
    "pdf.fonttype": 42,  # Publishers refuse Type 3 fonts.
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.edgecolor": "#9aa5b1",
    "axes.labelcolor": INK,
    "axes.titlesize": 9.5,
    "axes.axisbelow": True,
    "axes.formatter.useoffset": False,
    "grid.color": "#e4e7eb",
    "hatch.color": "white",
    "xtick.color": "#52606d",
    "ytick.color": "#52606d",
}


@dataclass(frozen=True)
class Look:
    colour: str
    hatch: str
    marker: str


@dataclass(frozen=True)
class Drawing:
    title: str
    caption: str
    svg: str
    pdf: bytes


def looks(platforms: Sequence[str]) -> dict[str, Look]:
    """A platform looks alike in every figure. Grey is for the first of several, usually the baseline."""
    return {
        name: Look(
            _COLOURS[index % len(_COLOURS)],
            _HATCHES[index // len(_COLOURS) % len(_HATCHES)],
            _MARKERS[index % len(_MARKERS)],
        )
        for index, name in enumerate(platforms, 1 if len(platforms) == 1 else 0)
    }


@contextmanager
def style() -> Iterator[None]:
    with matplotlib.rc_context(), warnings.catch_warnings():
        matplotlib.rcdefaults()  # A user's matplotlibrc could send their names through TeX.
        matplotlib.rcParams.update(_STYLE)
        warnings.filterwarnings("ignore", "Glyph .* missing from")  # The browser has its own fonts.
        yield


def new_figure(height: float, heading: str, caveats: list[str], legend: Mapping[str, Look]) -> Figure:
    """A figure whose heading, caveats and legend travel with it into a paper; `height` is for its axes."""
    names = [shortened(name, 60) for name in legend]
    columns = max(1, min(len(names), 120 // (max(map(len, names)) + 7)))
    headings = textwrap.wrap(printable(heading), 115, max_lines=3)
    cautions = textwrap.wrap(printable(" · ".join(caveats)).upper(), 115)
    top = 0.12 + 0.19 * len(headings + cautions)
    bottom = 0.12 + 0.2 * -(-len(names) // columns)
    total = top + height + bottom
    figure = Figure(figsize=(WIDTH, total))
    for index, line in enumerate(headings + cautions):
        colour, size = (INK, 10) if index < len(headings) else ("#a8480b", 8)
        figure.text(0.005, 1 - (0.17 + 0.19 * index) / total, line, color=colour, size=size, weight="bold")
    handles = [Patch(facecolor=look.colour, hatch=look.hatch) for look in legend.values()]
    figure.legend(handles, names, loc="lower center", ncols=columns, frameon=False, handlelength=1.2)
    figure.set_layout_engine("constrained", rect=(0, bottom / total, 1, height / total), wspace=0.04)
    return figure


def finish(figure: Figure, title: str, caption: str) -> Drawing:
    if engine := figure.get_layout_engine():
        engine.execute(figure)  # Once, not again for each format.
    figure.set_layout_engine(None)
    svg, pdf = io.StringIO(), io.BytesIO()
    figure.savefig(svg, format="svg", metadata=dict.fromkeys(("Date", "Creator", "Format", "Type")))
    figure.savefig(pdf, format="pdf", metadata={"CreationDate": None})
    # Inside HTML there is no XML prologue, and Matplotlib's group ids would repeat between figures.
    inline = re.sub(r'<g id="[^"]*"', "<g", svg.getvalue()[svg.getvalue().index("<svg") :])
    return Drawing(title, caption, inline, pdf.getvalue())
