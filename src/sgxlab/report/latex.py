"""Booktabs tables, in which names stay text."""

import re
from collections.abc import Iterable, Sequence

from sgxlab.report.tables import NUMBER_HEADINGS, Table
from sgxlab.report.wording import printable

_LATEX = str.maketrans(
    {character: "\\" + character for character in "&%$#_{}"}
    # After a line's end, LaTeX would read [ and * as its arguments.
    | {character: "{" + character + "}" for character in "[]*`"}
    | {
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        "\N{GREEK SMALL LETTER MU}": r"\textmu{}",
    }
)


def escape(text: str) -> str:
    return re.sub(r"-(?=-)", "-{}", printable(text).translate(_LATEX))


def booktabs(
    caption: str, caution: str, columns: str, headings: Sequence[str], lines: Iterable[Sequence[str]]
) -> str:
    """All but `columns`, a tabular's specification, is plain text. A line of one cell is a subheading."""
    caption = escape(caption) + (rf" \textbf{{Caution: {escape(caution)}.}}" if caution else "")
    body = [
        rf"\multicolumn{{{len(headings)}}}{{l}}{{\emph{{{escape(line[0])}}}}} \\"
        if len(line) == 1 < len(headings)
        else _line(line)
        for line in lines
    ]
    parts = [
        r"% Needs \usepackage{booktabs}.",
        r"\begin{table}",
        r"\centering\small",
        rf"\caption{{{caption}}}",
        rf"\begin{{tabular}}{{{columns}}}",
        r"\toprule",
        _line(headings),
        r"\midrule",
        *body,
        r"\bottomrule",
        r"\end{tabular}",
        r"\end{table}",
    ]
    return "\n".join(parts) + "\n"


def of_table(table: Table, baseline: str) -> str:
    sentences = [f"{table.title}.", table.conditions and f"{table.conditions}.", f"Baseline: {baseline}."]
    lines, previous = [], None
    for line in table.lines:
        # As a column of its own, the case would make the table wider than a page.
        if line.case and line.case != previous:
            lines.append([line.case])
        lines.append([line.platform + line.mark, *line.numbers])
        previous = line.case
    caption = " ".join(filter(None, sentences + table.notes))
    columns = "l" + "r" * len(NUMBER_HEADINGS)
    return booktabs(caption, "; ".join(table.caveats), columns, ["platform", *NUMBER_HEADINGS], lines)


def _line(cells: Sequence[str]) -> str:
    return " & ".join(map(escape, cells)) + r" \\"
