"""What a run ends with, on one screen: the gravest caveat, the largest findings, and what failed."""

from collections import Counter
from collections.abc import Callable, Sequence

from sgxlab.report.layout import table_lines, wrapped
from sgxlab.report.model import wording
from sgxlab.report.model.alarms import alarms
from sgxlab.report.model.findings import Finding, findings, headline
from sgxlab.report.model.results import Results
from sgxlab.report.model.warning_notes import condensed

_MOST_TROUBLES = 3


def digest_text(results: Results, width: int, height: int) -> str:
    """Findings are left out, the smallest first, until it has at most `height` lines."""
    completeness = results.completeness
    tally = (
        wording.shortfall(completeness) or f"all {wording.count(completeness.planned, 'trial')} succeeded."
    )
    opening = wrapped(f"{wording.shortened(results.manifest.experiment.title, width)}: {tally}", width)
    opening += _caveat(results, width)
    troubles = _troubles(results)
    count, table = _findings(results, width) or _medians(results, width)
    for most_troubles in range(_MOST_TROUBLES, 0, -1):
        closing = [line for text in troubles[:most_troubles] for line in wrapped(text, width, most_lines=3)]
        if troubles[most_troubles:]:
            closing.append(f"The report lists {len(troubles) - most_troubles:,} more like these.")
        least = min(count, 1 if most_troubles == 1 else 3)
        for shown in range(min(count, height), least - 1, -1):
            text = "\n\n".join("\n".join(part) for part in (opening, table(shown), closing) if part)
            if text.count("\n") < height:
                return text
    return text


def _caveat(results: Results, width: int) -> list[str]:
    if not results.caveats:
        return []
    (label, sentence), *others = results.caveats.items()
    lines = wrapped(f"{label.upper()}: {sentence}", width, most_lines=2)
    return lines + wrapped(
        f"Also: {'; '.join(label for label, _ in others)}." * bool(others), width, most_lines=1
    )


def _troubles(results: Results) -> list[str]:
    """Why trials failed or were skipped, and then what else no ratio shows."""
    trials: Counter[tuple[str, str, str]] = Counter()
    places: dict[tuple[str, str, str], dict[str, None]] = {}
    for visit in results.visits:
        for attempt in (one for one in visit.attempts if one.status in ("failed", "skipped")):
            trials[key := (attempt.status, attempt.workload, attempt.reason)] += 1
            places.setdefault(key, {})[visit.platform] = None
    said = [
        f"{status.capitalize()}: {workload} on {wording.shortened(', '.join(places[status, workload, reason]), 30)}"
        f"{f', {count:,} times' * (count > 1)}: {' '.join(reason.split())}"
        for (status, workload, reason), count in sorted(trials.items(), key=lambda item: item[0][0])
    ]
    found = alarms(results)
    rising = [alarm.sentence for alarm in found if alarm.label == "from zero"]
    return rising + said + [alarm.sentence for alarm in found if alarm.label == "no ratio"]


_Listing = tuple[int, Callable[[int], list[str]]]
"""How many entries there are, and the lines that show so many of them."""


def _findings(results: Results, width: int) -> _Listing | None:
    found = findings(results.groups)
    ordered = sorted((one for one in found if one.ratio), key=lambda one: (not one.resolved, -one.size))
    if not ordered:
        return None

    def lines(shown: int) -> list[str]:
        entries = [(one.name, _numbers(one)) for one in ordered[:shown]]
        table = table_lines(
            ("change", "95% interval", ""), entries, width, True, f"against {results.baseline}"
        )
        return wrapped(headline(found), width) + table + _left_out(results, len(ordered) - shown, width)

    return len(ordered), lines


def _numbers(finding: Finding) -> Sequence[str]:
    ratio = finding.ratio
    assert ratio
    verdict = ("worse" if finding.is_worse else "better") if finding.resolved else "unresolved"
    return (
        wording.change(ratio.value),
        wording.change_interval(ratio),
        verdict + ", uneven" * finding.is_uneven,
    )


def _medians(results: Results, width: int) -> _Listing:
    """For a run in which nothing is compared."""

    def lines(shown: int) -> list[str]:
        entries = [
            (
                f"{wording.case_name(row.case)}: {row.metric}, on {row.platform.name}",
                (wording.number(row.median), wording.shortened(row.unit, 16)),
            )
            for row in results.rows[:shown]
        ]
        table = table_lines(("median", ""), entries, width, in_words=True) if entries else []
        return table + _left_out(results, len(results.rows) - shown, width)

    return len(results.rows), lines


def _left_out(results: Results, count: int, width: int) -> list[str]:
    kinds = ", ".join(note.kind for note in condensed(results.rows))
    return wrapped(
        f"And {count:,} more. " * bool(count) + f"Warnings: {kinds}." * bool(kinds), width, most_lines=1
    )
