"""Explanations for a terminal."""

from collections.abc import Sequence

from sgxlab.report.explaining import counts
from sgxlab.report.explaining.account import ORDER_NOTE, Account, StepLine
from sgxlab.report.layout import table_lines, wrapped
from sgxlab.report.model import wording


def explanations_text(found: Sequence[Account], width: int) -> str:
    cautions = {label: sentence for one in found for label, sentence in one.caveats.items()}
    gravest = [f"{label.upper()}: {sentence}" for label, sentence in list(cautions.items())[:1]]
    others = [f"Also: {'; '.join(list(cautions)[1:])}."] * (len(cautions) > 1)
    opening = [line for text in gravest + others for line in wrapped(text, width, most_lines=3)]
    shared = {
        name: why
        for name, why in found[0].missing.items()
        if all(one.missing.get(name) == why for one in found)
    }
    closing = [
        *_missing(shared, width),
        *wrapped(ORDER_NOTE * any(one.explanation.steps[1:] for one in found), width),
    ]
    parts = [opening, *(_block(one, shared, width) for one in found), closing]
    return "\n\n".join("\n".join(part) for part in parts if part)


def _missing(missing: dict[str, str], width: int) -> list[str]:
    by_reason: dict[str, list[str]] = {}
    for name, why in missing.items():
        by_reason.setdefault(why, []).append(name)
    texts = (f"Missing: {'; '.join(names)} ({why.rstrip('.')})." for why, names in by_reason.items())
    return [line for text in texts for line in wrapped(text, width, most_lines=4)]


def _cells(line: StepLine) -> tuple[str, str, str]:
    interval = wording.change_interval(line.ratio) * bool(line.ratio.rounds)
    return wording.change(line.ratio.value), interval, line.verdict


def _block(account: Account, shared: dict[str, str], width: int) -> list[str]:
    entries = [(line.title, _cells(line)) for line in account.lines]
    heading = f"step; {account.explanation.rows[0].better} is better"
    lines = wrapped(account.title, width)
    lines += table_lines(("change", "95% interval", ""), entries, width, True, heading) if entries else []
    said = account.sentences
    if not account.explanation.causes:
        # Counts hold where timings do not, as on an emulated host.
        steps = (line for line in account.lines if line.step and counts.risen(line.step))
        said += [
            f"With {line.title}, a counted run had {'; '.join(map(str, counts.risen(line.step)[:3]))}."
            for line in steps
            if line.step
        ]
    own = {name: why for name, why in account.missing.items() if name not in shared}
    return lines + [line for text in said for line in wrapped(text, width)] + _missing(own, width)
