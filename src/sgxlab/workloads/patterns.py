"""Reads a metric from a command's output. Where the number is in doubt, the trial fails."""

import math
import re

from sgxlab.spec.experiment import Metric
from sgxlab.workloads.result import Execution, UnusableOutput

_NUMBER = re.compile(r"[+-]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][+-]?[0-9]+)?")
_STARTS_EARLIER = re.compile(r"([0-9][.,]?|[0-9][eE][+-]?|(?<![\w.-])[-.])\Z")
_GOES_ON = re.compile(r"[.,]?[0-9]|[eE][+-]?[0-9]")


def read_metric(name: str, metric: Metric, execution: Execution) -> list[float]:
    pattern = re.compile(metric.pattern or "", re.MULTILINE)
    matches = list(pattern.finditer(_text(execution.stdout))) or list(
        pattern.finditer(_text(execution.stderr))
    )
    subject = f"metric {name}: the pattern '{pattern.pattern}'"
    if not matches:
        ending = _text(execution.stdout or execution.stderr)[-200:]
        raise UnusableOutput(f"{subject} does not match the output, which ends in {ending!r}")
    if metric.match == "only" and len(matches) > 1:
        found = ", ".join(repr(match[0][:40]) for match in matches[:3])
        raise UnusableOutput(
            f"{subject} matches {len(matches)} times ({found}); "
            "narrow it, or set the metric's `match` to first, last or all"
        )
    chosen = {"first": matches[:1], "last": matches[-1:]}.get(metric.match, matches)
    return [_number(subject, match) for match in chosen]


def _text(output: bytes) -> str:
    return output.decode(errors="replace")


def _number(subject: str, match: re.Match[str]) -> float:
    captured = (match[1] or "").strip()
    if "," in captured:
        raise UnusableOutput(
            f"{subject} captured {captured[:40]!r}, whose comma may group thousands or mark decimals; "
            "pipe the output through `tr -d ,` or `tr , .`"
        )
    if not _NUMBER.fullmatch(captured) or not math.isfinite(float(captured)):
        raise UnusableOutput(f"{subject} captured {captured[:40]!r}, which is not a finite number")
    if _is_part_of_a_number(match):
        context = match.string[max(0, match.start(1) - 12) : match.end(1) + 12]
        raise UnusableOutput(
            f"{subject} captured {captured!r}, only a part of the number in {context!r}; "
            "capture all of it, or put the separator in the pattern"
        )
    return float(captured)


def _is_part_of_a_number(match: re.Match[str]) -> bool:
    start, end = match.span(1)
    start += len(match[1]) - len(match[1].lstrip())
    end -= len(match[1]) - len(match[1].rstrip())
    before, after = match.string[max(0, start - 4) : start], match.string[end : end + 4]
    if _STARTS_EARLIER.search(before) and not (start > match.start() and _spells_out(match, before[-1])):
        return True
    return bool(_GOES_ON.match(after)) and not (end < match.end() and _spells_out(match, after[0]))


def _spells_out(match: re.Match[str], separator: str) -> bool:
    """A separator that the pattern names, as in a CSV line, ends the number; one under `.*` does not."""
    literal = {",": ",", ".": "\\.", "-": "-"}.get(separator)
    return literal is not None and literal in re.sub(r"\[.*?\]|\{.*?\}", "", match.re.pattern)
