"""Rows and tables for other programs: JSON, CSV and LaTeX."""

import csv
import io
import json
import re
from collections.abc import Iterable

from sgxlab.analysis.rows import COLUMNS, Row
from sgxlab.report.tables import NUMBER_HEADINGS, Table
from sgxlab.report.wording import printable

_FORMULA = re.compile(r"\s*[=+\-@]")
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


def as_json(rows: Iterable[Row]) -> str:
    return json.dumps([row.as_record() for row in rows], indent=2, allow_nan=False) + "\n"


def as_csv(rows: Iterable[Row]) -> str:
    text = io.StringIO()
    writer = csv.DictWriter(text, COLUMNS, lineterminator="\n")
    writer.writeheader()
    writer.writerows({name: _cell(value) for name, value in row.as_record().items()} for row in rows)
    return text.getvalue()


def _cell(value: object) -> object:
    if isinstance(value, dict):
        return json.dumps(value, sort_keys=True)
    if isinstance(value, list):
        value = "; ".join(value)
    if isinstance(value, str):
        return ("'" if _FORMULA.match(value) else "") + printable(value)
    return value


def as_latex(table: Table, baseline: str) -> str:
    sentences = [f"{table.title}.", table.conditions and f"{table.conditions}.", f"Baseline: {baseline}."]
    caption = _escape(" ".join(filter(None, sentences + table.notes)))
    if table.caveats:
        caption += rf" \textbf{{Caution: {_escape('; '.join(table.caveats))}.}}"
    body, previous = [], None
    for line in table.lines:
        # As a column of its own, the case would make the table wider than a page.
        if line.case and line.case != previous:
            body.append(
                rf"\multicolumn{{{1 + len(NUMBER_HEADINGS)}}}{{l}}{{\emph{{{_escape(line.case)}}}}} \\"
            )
        body.append(_latex_line([line.platform + line.mark, *line.numbers]))
        previous = line.case
    lines = [
        r"% Needs \usepackage{booktabs}.",
        r"\begin{table}",
        r"\centering\small",
        rf"\caption{{{caption}}}",
        rf"\begin{{tabular}}{{l{'r' * len(NUMBER_HEADINGS)}}}",
        r"\toprule",
        _latex_line(["platform", *NUMBER_HEADINGS]),
        r"\midrule",
        *body,
        r"\bottomrule",
        r"\end{tabular}",
        r"\end{table}",
    ]
    return "\n".join(lines) + "\n"


def _latex_line(cells: list[str]) -> str:
    return " & ".join(map(_escape, cells)) + r" \\"


def _escape(text: str) -> str:
    return re.sub(r"-(?=-)", "-{}", printable(text).translate(_LATEX))
