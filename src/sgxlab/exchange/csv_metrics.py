"""What each workload of a CSV file measures: the metric's name, its unit and which way is better."""

import re
import unicodedata
from typing import Any, Literal

from sgxlab.exchange.csv_table import LINE, Table
from sgxlab.spec.experiment import Metric
from sgxlab.spec.place import shown

Better = Literal["lower", "higher"]

_TIME = r"(?:[mnpu\N{GREEK SMALL LETTER MU}]?s(?:ecs?)?|(?:milli|micro|nano)?seconds?|min(?:ute)?s?|h|hours?)"
_PER = r"\s*(?:/|\bper\b)\s*"
_DURATION = re.compile(rf"(?:{_TIME}|[km]?cycles?|ticks?)(?:{_PER}(?!{_TIME}$).+)?")
_RATE = re.compile(rf"(?!{_TIME}{_PER}).*{_PER}{_TIME}|[kmgt]?(?:[rqtfp]ps|i?bps|iops|flops)")
_GAINS = ("throughput", "bandwidth")


def read_metrics(table: Table, notes: list[str]) -> dict[tuple[str, str], tuple[str, Metric]]:
    """For each workload and `metric` cell, which is empty without that column, the metric and its name."""
    described = table.cells.unique(["workload", "metric", "unit", "better"], keep="first").sort(LINE)
    first: dict[tuple[str, str], dict[str, Any]] = {}
    stated: dict[tuple[str, str], dict[str, Any]] = {}
    for row in described.iter_rows(named=True):
        key = row["workload"], row["metric"]
        _refuse_other_unit(table, row, first.setdefault(key, row))
        if row["better"]:
            _refuse_other_direction(table, row, stated.setdefault(key, row))
    metrics = {}
    for key, row in first.items():
        name, usual = _implied(row["unit"], row["metric"])
        better = stated[key]["better"].lower() if key in stated else usual
        if key not in stated and usual != "lower":
            what = f"{shown(row['unit'])}" if row["unit"] else "values with no unit"
            notes.append(
                f"{better or 'lower'} is taken to be better for {what}; a column `better` can say otherwise"
            )
        metrics[key] = row["metric"] or name, Metric(unit=row["unit"], better=better or "lower")
    return metrics


def _implied(unit: str, metric: str) -> tuple[str, Better | None]:
    folded = unicodedata.normalize("NFKC", unit).lower()
    if _DURATION.fullmatch(folded):
        return "time", "lower"
    if _RATE.fullmatch(folded) or metric.lower() in _GAINS:
        return "throughput", "higher"
    return "value", None


def _refuse_other_unit(table: Table, row: dict[str, Any], first: dict[str, Any]) -> None:
    # Letter case counts here: Mb/s is not MB/s.
    if unicodedata.normalize("NFKC", row["unit"]) != unicodedata.normalize("NFKC", first["unit"]):
        here, there = (shown(side["unit"]) if side["unit"] else "empty" for side in (row, first))
        cause = f"the unit of {shown(row['workload'])} is {here} here and {there} on line {first[LINE]}"
        fix = "Convert the values to one unit, or name different quantities in a column `metric`."
        raise table.error(row, cause, fix)


def _refuse_other_direction(table: Table, row: dict[str, Any], first: dict[str, Any]) -> None:
    better = row["better"].lower()
    if better not in ("lower", "higher"):
        raise table.error(row, f"`better` is {shown(row['better'])}", "Write lower or higher.")
    if better != first["better"].lower():
        cause = f"{better} is better for {shown(row['workload'])} here, but not on line {first[LINE]}"
        raise table.error(row, cause, "Make them agree, or name different quantities in a column `metric`.")
